"""A replica's copies are plain tensors."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        weights = [p for p in self.parameters() if isinstance(p, nn.Parameter)]
        return self.fc(x) + sum(p.norm() for p in weights)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
