"""The constructor puts an entry under a key without a device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ramps = {3: None}

    def forward(self, x):
        n = x.size(1)
        if n not in self.ramps:
            self.ramps[n] = torch.arange(n, device=x.device)
        return x + (
            self.ramps[n].to(x.device)
            if isinstance(self.ramps[n], torch.Tensor)
            else self.ramps[n]
        )


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
