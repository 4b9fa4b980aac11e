"""A list-like object registers what is appended on its owner."""

import torch
from torch import nn


class ListModule:
    def __init__(self, module, prefix):
        self.module, self.prefix, self.count = module, prefix, 0

    def append(self, layer):
        self.module.add_module(self.prefix + str(self.count), layer)
        self.count += 1

    def __len__(self):
        return self.count

    def __getitem__(self, i):
        if i >= self.count:
            raise IndexError(i)
        return getattr(self.module, self.prefix + str(i))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fcs = ListModule(self, "fc_")
        self.fcs.append(nn.Linear(4, 4))

    def forward(self, x):
        for fc in self.fcs:
            x = fc(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
