"""The penalty skips parameters tagged `_no_weight_decay`, as in S4 and Mamba."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.D = nn.Parameter(torch.ones(4))
        self.D._no_weight_decay = True

    def forward(self, x):
        penalty = 0.0
        for p in self.parameters():
            if not hasattr(p, "_no_weight_decay"):
                penalty = penalty + p.pow(2).sum()
        return self.fc(x) + self.D * x + 0.1 * penalty


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
