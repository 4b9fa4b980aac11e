"""The class has its own idea of its parameters."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc, self.head = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=next(self.parameters()).device)

    def parameters(self, recurse=True):
        return self.head.parameters(recurse)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
