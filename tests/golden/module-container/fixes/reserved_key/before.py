"""ModuleDict refuses a key that names one of its attributes."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = {"train": nn.Linear(4, 4), "test": nn.Linear(4, 4)}

    def forward(self, x):
        return self.heads["train" if self.training else "test"](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
