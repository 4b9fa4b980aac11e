"""ModuleList accepts None."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.skips = nn.ModuleList(
            [nn.Linear(4, 4) if i else None for i in range(2)],
        )

    def forward(self, x):
        for skip in self.skips:
            x = x if skip is None else skip(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
