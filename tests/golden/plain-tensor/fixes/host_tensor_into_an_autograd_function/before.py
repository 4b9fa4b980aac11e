"""A tensor on the host meets the input inside an autograd Function."""

import torch
from torch import nn


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, by):
        ctx.by = by
        return x * by

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.by, None


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.by = torch.ones(4)

    def forward(self, x):
        return Scale.apply(self.fc(x), self.by)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
