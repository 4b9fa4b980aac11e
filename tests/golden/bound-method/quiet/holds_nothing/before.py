"""Function.apply, a class method, and a method that forward never calls."""
import torch
from torch import nn


class Flip(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return -x

    @staticmethod
    def backward(ctx, grad):
        return -grad


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.flip = Flip.apply
        self.double_it = self.doubled
        self.describe = self._describe

    @classmethod
    def doubled(cls, x):
        return 2 * x

    def _describe(self):
        return self.fc.weight.shape

    def forward(self, x):
        return self.double_it(self.flip(self.fc(x)))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
