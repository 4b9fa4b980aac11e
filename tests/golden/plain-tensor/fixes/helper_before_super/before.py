"""A helper makes the tensor before the module can take buffers."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        self._consts()
        super().__init__()

    def _consts(self):
        self.m = torch.ones(4)

    def forward(self, x):
        return x * self.m


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
