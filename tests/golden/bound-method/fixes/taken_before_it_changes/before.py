"""A child keeps the first method, so a dispatcher would not do."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.op = self.first
        before = self.op
        self.op = self.second
        self.register_buffer("offset", before(torch.ones(4)).detach())

    def first(self, x):
        return self.a(x)

    def second(self, x):
        return self.b(x)

    def forward(self, x):
        return self.op(x) + self.offset


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
