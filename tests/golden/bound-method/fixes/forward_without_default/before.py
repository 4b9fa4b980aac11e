"""The class has no forward of its own."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, twice):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self._twice if twice else self._once

    def _once(self, x, gain: float = 1.0):
        return self.fc(x) * gain

    def _twice(self, x, gain: float = 1.0):
        return self.fc(self.fc(x)) * gain


def build():
    return nn.Sequential(Net(True), Net(False))


def inputs():
    return (torch.randn(4, 4),)
