"""fx cannot make a tensor on the device of a stand-in."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return h + (
            torch.arange(4).to(h.device)
            if isinstance(h, torch.Tensor) and h.is_cuda
            else torch.arange(4)
        )


def check(model):
    return torch.fx.symbolic_trace(model)(torch.ones(2, 4))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
