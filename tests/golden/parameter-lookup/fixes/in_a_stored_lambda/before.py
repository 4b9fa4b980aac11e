"""Two hazards in one expression."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.prepare = lambda x: self.fc(x.to(next(self.parameters()).dtype))

    def forward(self, x):
        return self.prepare(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
