"""A generic helper replaces the norms by setattr, and the list keeps the old one."""
import torch
import torch.nn as nn
import torch.nn.functional as F

from surgery import swap_norms


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.norm = nn.LayerNorm(4)
        self.steps = [self.fc, self.norm]

    def forward(self, x):
        for step in self.steps:
            x = step(x)
        return x


def build():
    return swap_norms(Net())


def inputs():
    return (torch.randn(4, 4),)
