"""Base and subclass share one dispatching method."""
import torch
from torch import nn


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self._once

    def _once(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


class Net(Base):
    def __init__(self):
        super().__init__()
        self.op = self._twice

    def _twice(self, x):
        return self.fc(self.fc(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
