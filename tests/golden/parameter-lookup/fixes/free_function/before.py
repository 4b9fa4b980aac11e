"""A function is handed the module, by forward and by others."""
import torch
from torch import nn


def device_of(module):
    return next(module.parameters()).device


def count(module):
    return sum(p.numel() for p in module.parameters())


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.size = count(self)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=device_of(self))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
