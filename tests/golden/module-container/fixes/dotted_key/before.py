"""ModuleDict refuses a key with a dot."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = {}
        for rate in (0.5, 1.0):
            self.heads[str(rate)] = nn.Linear(4, 4)

    def forward(self, x):
        return self.heads["0.5"](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
