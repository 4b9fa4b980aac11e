"""The listed blocks, from another file, keep their only weights in a lone list."""
import torch
import torch.nn as nn
import torch.nn.functional as F
from features import RandomFeatures


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [RandomFeatures(4) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
