"""Helpers reset the state on both arms, and under a flag that keeps its default."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, ones=True):
        super().__init__()
        self.ones = ones
        self.cell = nn.GRUCell(4, 4)

    def reset_hidden(self, x, keep=False):
        if not keep:
            self.hidden = torch.zeros_like(x)

    def reset_memory(self, x):
        if self.ones:
            self.memory = torch.ones_like(x)
        else:
            self.memory = torch.zeros_like(x)

    def step(self, x):
        self.hidden = self.cell(x, self.hidden)
        self.memory = self.memory + self.hidden
        return self.memory

    def forward(self, x):
        self.reset_hidden(x)
        self.reset_memory(x)
        return self.step(self.step(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
