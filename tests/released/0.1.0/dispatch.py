"""The method is picked by name."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, mode="once"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self._op_name = "_run_" + mode

    def op(self, *args, **kwargs):
        return getattr(self, self._op_name)(*args, **kwargs)

    def _run_once(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
