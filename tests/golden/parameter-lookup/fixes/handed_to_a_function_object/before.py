"""backward would look the parameters up again."""
import torch
from torch import nn


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias):
        return x * weight + bias

    @staticmethod
    def backward(ctx, grad):
        return grad, grad.sum(0), grad.sum(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(4)

    def forward(self, x):
        return Scale.apply(x, *self.norm.parameters())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
