"""The stored function defines another."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

        def run(x):
            def twice(t):
                return self.fc(t) + t

            return twice(x)

        self.op = run

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
