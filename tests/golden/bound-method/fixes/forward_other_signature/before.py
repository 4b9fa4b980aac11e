"""The replacement takes other arguments."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self._plain

    def _plain(self, x):
        return self.fc(x)

    def forward(self, x, mask):
        return self.fc(x) * mask


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
