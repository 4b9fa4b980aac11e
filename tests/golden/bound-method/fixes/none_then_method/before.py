"""The None stays in the instance and would hide the method."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, refine=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.post = None
        if refine:
            self.post = self._refine

    def _refine(self, x):
        return self.fc(x)

    def forward(self, x):
        return x if self.post is None else self.post(x)


def build():
    return nn.Sequential(Net(), Net(refine=False))


def inputs():
    return (torch.randn(4, 4),)
