"""A caller keeps the callable while a setter changes the attribute."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self.a

    def a(self, x):
        return self.fc(x)

    def b(self, x):
        return self.fc(x) * 2

    def use_b(self):
        self.op = self.b

    def forward(self, x):
        return self.op(x)


def earlier_result(m):
    old = m.op
    m.use_b()
    return old(*inputs())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
