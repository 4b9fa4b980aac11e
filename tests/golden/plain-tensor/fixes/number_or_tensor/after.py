"""A float has no `to`, and cannot be a buffer."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, square=False):
        super().__init__()
        self.scale = 0.5 if square else torch.tensor([0.5, 1.0, 0.5, 1.0])

    def forward(self, x):
        return x * (
            self.scale.to(x.device)
            if isinstance(self.scale, torch.Tensor)
            else self.scale
        )


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
