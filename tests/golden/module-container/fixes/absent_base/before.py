"""The base class is from a package that is not installed."""
import torch.nn as nn
from toolbox.runner import BaseModule


class Head(BaseModule):
    def __init__(self):
        super().__init__()
        self.convs = [nn.Conv2d(4, 4, 1), nn.Conv2d(4, 4, 1)]

    def forward(self, x):
        return [conv(x) for conv in self.convs]


ADDS_KEYS = True
