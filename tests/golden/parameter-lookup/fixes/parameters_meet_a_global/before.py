"""The loop was empty on a replica, and would now mix devices."""

import torch
from torch import nn

ANCHOR = torch.zeros(4).cuda()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(((p - ANCHOR) ** 2).sum() for p in self.parameters())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
