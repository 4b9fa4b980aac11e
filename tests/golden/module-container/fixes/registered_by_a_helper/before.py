"""A free function registers the layers."""

import torch
import torch.nn as nn


def register(m, ls):
    for i, l in enumerate(ls):
        m.add_module(str(i), l)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = [nn.Linear(4, 4), nn.Linear(4, 4)]
        register(self, self.ls)

    def forward(self, x):
        return self.ls[0](self.ls[1](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
