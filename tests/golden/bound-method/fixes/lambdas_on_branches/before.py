"""Each branch gets its own method."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, residual=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if residual:
            self.op = lambda x: x + self.fc(x)
        else:
            self.op = lambda x: self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return nn.Sequential(Net(), Net(residual=False))


def inputs():
    return (torch.randn(4, 4),)
