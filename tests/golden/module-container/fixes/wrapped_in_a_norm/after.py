"""spectral_norm hands its layer back."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = nn.ModuleList(
            [nn.utils.spectral_norm(nn.Linear(4, 4)) for _ in range(2)]
        )

    def forward(self, x):
        return self.ls[1](self.ls[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
