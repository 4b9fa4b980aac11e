"""The second call must replace the plain function that the first stored."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._build("relu")
        self._build("a")

    def _build(self, kind):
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
