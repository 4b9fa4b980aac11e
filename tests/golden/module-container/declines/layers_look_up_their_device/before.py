"""The layers find their weights only on the original."""

import torch
from torch import nn

from experts import Expert


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.experts = [Expert() for _ in range(2)]

    def forward(self, x):
        return self.experts[0](x) + self.experts[1](x)
