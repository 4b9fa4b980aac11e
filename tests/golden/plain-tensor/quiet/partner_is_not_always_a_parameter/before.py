"""Both tensors are on the host, and the result is moved."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, learned=False):
        super().__init__()
        self.grid = torch.linspace(0, 1, 4)
        self.centre = torch.ones(4)
        if learned:
            self.centre = nn.Parameter(self.centre)

    def forward(self, x):
        return x * (self.grid - self.centre).to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
