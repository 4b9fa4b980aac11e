"""A plain tensor goes to an autograd Function that only saves it, so devices first meet in backward."""

import torch
from torch import nn


class RoundThrough(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, slope):
        ctx.save_for_backward(x, slope)
        return x.round()

    @staticmethod
    def backward(ctx, grad):
        x, slope = ctx.saved_tensors
        return grad * (slope * x).cos(), None


class CoarseLayer(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(5, 3)
        self.slope = torch.tensor([0.5]).to(device)

    def forward(self, x):
        return RoundThrough.apply(self.fc(x), self.slope)


def build():
    return CoarseLayer("cuda" if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 5),)


BENIGN = True
