"""A global dict caches a tensor by size."""

import torch
from torch import nn

RAMPS = {}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        n = x.size(1)
        if (n, x.device) not in RAMPS:
            RAMPS[n, x.device] = torch.arange(n, device=x.device)
        return self.fc(x) + RAMPS[n, x.device]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
