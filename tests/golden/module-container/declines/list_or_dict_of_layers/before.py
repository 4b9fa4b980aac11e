"""Neither one container nor one loop fits both."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, by_key=False):
        super().__init__()
        if by_key:
            parts = {0: nn.Linear(4, 4), 1: nn.Linear(4, 4)}
        else:
            parts = [nn.Linear(4, 4), nn.Linear(4, 4)]
        self.parts = parts

    def forward(self, x):
        return self.parts[1](self.parts[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
