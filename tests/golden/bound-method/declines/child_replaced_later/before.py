"""The lambda keeps the old child after it is replaced."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        fc = self.fc = nn.Linear(4, 4)
        self.op = lambda x: fc(x)

    def reset(self):
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
