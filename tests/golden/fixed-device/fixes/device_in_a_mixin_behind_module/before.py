"""The mixin comes after nn.Module, so its subclass is decorated."""

import torch
from torch import nn


class Options:
    def __init__(self, device):
        self.device = device


class Net(nn.Module, Options):
    def __init__(self, device):
        nn.Module.__init__(self)
        Options.__init__(self, device)
        self.rnn = nn.GRU(4, 3, batch_first=True)

    def forward(self, x):
        return self.rnn(x.unsqueeze(1), self.first_state(x.size(0)))[0]

    def first_state(self, n):
        return torch.zeros(1, n, 3, device=self.device)


def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 4),)
