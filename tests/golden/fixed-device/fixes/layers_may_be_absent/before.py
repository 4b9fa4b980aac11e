"""The list may be empty, and then there is no weight to follow."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, depth=0, device="cpu"):
        super().__init__()
        self.device = device
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(depth)])

    def forward(self, x, y=None):
        h = torch.cat([x, torch.ones(len(x), 4, device=self.device)], dim=1)
        return h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
