"""The class has no forward of its own."""
import torch
from torch import nn


class Net(nn.Module):
    __constants__ = ["_use_twice"]
    _use_twice = False

    def __init__(self, twice):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._use_twice = True if twice else False

    def forward(self, x, gain: float = 1.0):
        if self._use_twice:
            return self._twice(x, gain)
        return self._once(x, gain)

    def _once(self, x, gain: float = 1.0):
        return self.fc(x) * gain

    def _twice(self, x, gain: float = 1.0):
        return self.fc(self.fc(x)) * gain


def build():
    return nn.Sequential(Net(True), Net(False))


def inputs():
    return (torch.randn(4, 4),)
