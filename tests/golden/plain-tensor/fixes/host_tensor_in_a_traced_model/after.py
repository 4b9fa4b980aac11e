"""The trace, made on the host, must record no move."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = torch.ones(4)

    def forward(self, x):
        return x - (
            self.mean.to(x.device)
            if isinstance(x, torch.Tensor) and x.is_cuda
            else self.mean
        )


def check(model):
    return "aten::to" in str(torch.jit.trace(model, torch.ones(1, 4)).graph)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
