"""The lambda reads a name that a pattern binds."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, kind="a"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        match kind:
            case "a":
                self.op = self.a
            case str(other):
                self.op = lambda x: self.fc(x) * len(other)

    def a(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net("bb")


def inputs():
    return (torch.randn(4, 4),)
