"""In a subclass, this form of super() never ends."""

import types

import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Linear):
    def __init__(self):
        super().__init__(4, 4)

    def train(self, mode=True):
        return super(self.__class__, self).train(mode)


def fwd(self, x):
    return F.linear(x, self.weight)


def build():
    m = Net()
    m.forward = types.MethodType(fwd, m)
    return m


def inputs():
    return (torch.randn(4, 4),)
