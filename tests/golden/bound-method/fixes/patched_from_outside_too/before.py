"""A script patches `forward`, which hides the method as it replaced the attribute."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gated=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if gated:
            self.forward = self.gated
        else:
            self.forward = self.plain

    def gated(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x) * x

    def plain(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
