"""The first use on a replica replaces the placeholder, and the second reads that."""
import torch
from torch import nn


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.zeros(1)

    def forward(self, x, normalise):
        if normalise:
            self.mean = x.mean(-1, keepdim=True).detach()
            return x - self.mean
        return x + self.mean


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = Norm()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.norm(self.fc(self.norm(x, True)), False)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
