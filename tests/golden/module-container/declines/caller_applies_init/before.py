"""The caller would initialise the layers again."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = [nn.Linear(4, 4) for _ in range(2)]
        for l in self.ls:
            nn.init.eye_(l.weight)

    def forward(self, x):
        return self.ls[1](self.ls[0](x))


def weights_init(m):
    if isinstance(m, nn.Linear):
        m.weight.data.fill_(0.02)


def build():
    net = Net()
    net.apply(weights_init)
    return net


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
