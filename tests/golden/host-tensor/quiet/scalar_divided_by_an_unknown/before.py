"""A scalar on the host goes where its partner is."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.sizes = sizes

    def forward(self, x):
        return x * (torch.tensor(2.0) / self.sizes(x))


def build():
    return Net(getattr(torch, "ones" + "_like"))


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
