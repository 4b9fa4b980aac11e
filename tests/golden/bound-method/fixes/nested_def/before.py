"""A function defined in the constructor closes over self."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, scale=2):
        super().__init__()
        self.fc = nn.Linear(4, 4)

        def scaled(x):
            # Twice as strong.
            h = self.fc(x)
            return h * scale

        self.op = scaled

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
