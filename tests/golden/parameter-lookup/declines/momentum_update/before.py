"""The update would land on copies."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fast, self.slow = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        for fast, slow in zip(self.fast.parameters(), self.slow.parameters()):
            slow.data = 0.5 * slow.data + 0.5 * fast.data
        return self.fast(x) + self.slow(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
