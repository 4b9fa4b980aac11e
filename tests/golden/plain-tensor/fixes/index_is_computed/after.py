"""The partner is a name inside the index."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.ones(8, 8).tril()

    def forward(self, x, lengths=None):
        if lengths is None:
            lengths = x.argmax(1) + 1
        return (
            self.table.to(lengths.device)
            if isinstance(lengths, torch.Tensor)
            else self.table
        )[lengths - 1]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
