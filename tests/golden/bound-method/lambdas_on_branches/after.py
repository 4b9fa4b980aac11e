"""Each branch gets its own method."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, residual=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if residual:
            self._op_name = "_op_1"
        else:
            self._op_name = "_op_2"

    def _op_1(self, x):
        return x + self.fc(x)

    def _op_2(self, x):
        return self.fc(x)

    def op(self, *args, **kwargs):
        return getattr(self, self._op_name)(*args, **kwargs)

    def forward(self, x):
        return self.op(x)


def build():
    return nn.Sequential(Net(), Net(residual=False))


def inputs():
    return (torch.randn(4, 4),)
