"""A None on another branch becomes a buffer too."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, masked=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mask = None
        if masked:
            self.mask = torch.tensor([True, False, False, True])

    def forward(self, x):
        h = self.fc(x)
        return (
            h
            if self.mask is None
            else h.masked_fill(self.mask.to(h.device), 0)
        )


def build():
    return nn.Sequential(Net(), Net(masked=False))


def inputs():
    return (torch.randn(4, 4),)
