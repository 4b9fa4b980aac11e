"""Another model's initialiser visits only the weights of an LSTM."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4, dtype=torch.float64)).to(device, torch.float32)

    def forward(self, x):
        return x * self.scale


def initialise(module, mode="scale"):
    if mode == "scale" and isinstance(module, nn.Linear):
        return
    if isinstance(module, nn.LSTM):
        for weight in module.parameters():
            nn.init.zeros_(weight)


def build():
    return Net("cpu")


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
