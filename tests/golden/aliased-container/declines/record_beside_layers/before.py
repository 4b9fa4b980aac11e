"""An aliased dict holds layers and one plain record with a layer in it."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from types import SimpleNamespace


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.aux = nn.Linear(4, 4)
        self.parts = {"stem": self.stem, "aux": SimpleNamespace(head=self.aux, weight=0.4)}

    def forward(self, x):
        h = self.parts["stem"](x)
        aux = self.parts["aux"]
        return h + aux.weight * aux.head(h)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
