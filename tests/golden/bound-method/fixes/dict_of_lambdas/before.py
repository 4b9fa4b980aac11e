"""A dict of lambdas over self."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.ops = {"a": lambda x: self.fc(x), "b": lambda x: x}

    def forward(self, x):
        return self.ops["a"](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
