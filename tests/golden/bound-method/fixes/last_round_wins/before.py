"""A later round must replace the plain function that an earlier one stored."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        for kind in ("none", "a"):
            if kind == "a":
                self.op = self.a
            else:
                self.op = torch.relu

    def a(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
