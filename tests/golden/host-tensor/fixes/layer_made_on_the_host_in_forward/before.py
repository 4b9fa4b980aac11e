"""forward builds a layer with weights, and leaves it on the host."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return nn.LayerNorm(x.size(1))(self.fc(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
