"""An object that is no Module keeps a tensor, and combines it with the input."""

import torch
from torch import nn


class Scaler:
    def __init__(self):
        self.mean = torch.ones(4)

    def __call__(self, x):
        return x - (
            self.mean.to(x.device) if isinstance(x, torch.Tensor) else self.mean
        )


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scaler = Scaler()

    def forward(self, x):
        return self.scaler(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
