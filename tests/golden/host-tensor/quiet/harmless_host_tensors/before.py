"""Indexes, scalars, copies and moved tensors mix with any device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        rows = x[:, torch.arange(4)]
        both = torch.tensor(2.0) * rows + torch.ones(4).type_as(x) + torch.as_tensor(x)
        both = both.clone()
        both[0].copy_(both[0] + torch.zeros(4, device=x.device))
        if torch.rand(1) > 2:
            both = -both
        return self.fc(both) + x.new_ones(4) + torch.ones(3).sum()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
