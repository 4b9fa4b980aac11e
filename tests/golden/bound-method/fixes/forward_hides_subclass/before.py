"""The instance attribute hides a subclass's forward."""
import torch
from torch import nn


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self._run

    def _run(self, x):
        return self.fc(x)


class Net(Base):
    def forward(self, x):
        return -x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
