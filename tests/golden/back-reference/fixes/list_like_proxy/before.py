"""A proxy indexes its owner's children by a prefix."""

import torch
from torch import nn


class AttrProxy:
    def __init__(self, module, prefix):
        self.module = module
        self.prefix = prefix

    def __getitem__(self, i):
        return getattr(self.module, self.prefix + str(i))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for i in range(2):
            self.add_module("fc_" + str(i), nn.Linear(4, 4))
        self.fcs = AttrProxy(self, "fc_")

    def forward(self, x):
        for i in range(2):
            x = self.fcs[i](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
