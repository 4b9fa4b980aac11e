"""libcst cannot change an expression inside a string."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        assert f"{next(self.parameters()).dtype}"
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
