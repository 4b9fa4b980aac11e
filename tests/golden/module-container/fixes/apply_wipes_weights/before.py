"""Once registered, the layers would be initialised again."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = [nn.Linear(4, 4), nn.Linear(4, 4)]
        for layer in self.filters:
            nn.init.eye_(layer.weight)
        self.apply(self._reset)

    def _reset(self, module):
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight)

    def forward(self, x):
        return self.filters[1](self.filters[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
