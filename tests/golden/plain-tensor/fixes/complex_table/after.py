"""A complex buffer would lose its imaginary part to `to(dtype)`."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.turns = torch.polar(torch.ones(4), torch.arange(4.0))

    def forward(self, x):
        return (x * self.turns.to(x.device)).real


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
