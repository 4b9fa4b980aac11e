"""A script patches `forward`, which hides the method as it replaced the attribute."""

import torch
from torch import nn


class Net(nn.Module):
    __constants__ = ["_use_gated"]
    _use_gated = False

    def __init__(self, gated=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if gated:
            self._use_gated = True
        else:
            self._use_gated = False

    def forward(self, x):
        if self._use_gated:
            return self.gated(x)
        return self.plain(x)

    def gated(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x) * x

    def plain(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
