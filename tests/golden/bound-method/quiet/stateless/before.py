"""The method touches no tensor yet."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.act = self._square

    def _square(self, x):
        return x * x

    def forward(self, x):
        return self.act(self.fc(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
