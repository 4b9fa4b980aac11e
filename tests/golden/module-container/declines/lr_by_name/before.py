"""The training script looks up a learning rate by each parameter's first name."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(4, 4)
        self.taps = [nn.Linear(4, 4) for _ in range(2)]
        self.decoder = nn.Linear(4, 2)

    def forward(self, x):
        h = self.encoder(x)
        return self.decoder(sum(tap(h) for tap in self.taps))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from train import make_optimizer
    return make_optimizer(model).param_groups[0]['lr']
