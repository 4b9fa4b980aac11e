"""The trainer leaves the big embedding on the host, with a loop over named_children()."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


class Recommender(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.items = nn.Embedding(50, 4)
        self.mlp = nn.Linear(4, 2)

    def forward(self, ids):
        vectors = self.items(ids).to(self.device)
        return self.mlp(vectors)


def build():
    return Recommender(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def check(model):
    import trainer
    with two_devices():
        return trainer.score(trainer.place(build(), "cuda:0"), torch.arange(4))


def inputs():
    return (torch.arange(4),)
