"""The author has allowed for an empty iterator."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        try:
            dtype = next(self.parameters()).dtype
        except StopIteration:
            dtype = x.dtype
        return self.fc(x.to(dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
