"""The captured name is set only for the lambda that is chosen."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, mode="plain"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if mode == "scaled":
            k = 0.5
        self.ops = {"plain": lambda x: self.fc(x), "scaled": lambda x: self.fc(x) * k}
        self.mode = mode

    def forward(self, x):
        return self.ops[self.mode](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
