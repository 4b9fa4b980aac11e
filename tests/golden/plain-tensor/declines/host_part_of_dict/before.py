import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.prompts = {
            "tokens": torch.rand(3, 5, 4).to(device),
            "lengths": torch.tensor([5, 3, 2]),
        }
        self.rnn = nn.GRU(4, 4, batch_first=True)

    def forward(self, x):
        tokens = self.prompts["tokens"] + self.rnn.bias_hh_l0[:4]
        packed = nn.utils.rnn.pack_padded_sequence(tokens, self.prompts["lengths"], batch_first=True)
        return x @ self.rnn(packed)[1][0].t()

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def export(model, x):
    return torch.jit.trace(model, x)

def inputs():
    return (torch.randn(4, 4),)
