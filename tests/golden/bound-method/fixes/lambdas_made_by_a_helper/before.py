"""Each call of the helper captures another index."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
        self.steps = []
        self.add_step(0)
        self.add_step(1)

    def add_step(self, index):
        self.steps.append(lambda x: self.layers[index](x))

    def forward(self, x):
        return self.steps[1](self.steps[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
