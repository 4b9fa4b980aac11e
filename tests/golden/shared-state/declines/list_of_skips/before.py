"""The replicas push to and pop from one list."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.seen = []

    def forward(self, x):
        self.seen.append(self.fc(x).detach())
        return x + torch.stack(self.seen).sum()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
