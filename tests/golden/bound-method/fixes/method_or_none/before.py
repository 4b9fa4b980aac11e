"""One expression chooses between a method and None."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, refine=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.post = self._refine if refine else None  # optional

    def _refine(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.post(x) if self.post else x


def build():
    return nn.Sequential(Net(), Net(refine=False))


def inputs():
    return (torch.randn(4, 4),)
