"""The annotation follows the value."""

import torch
import torch.nn as tnn


class Net(tnn.Module):
    def __init__(self):
        super().__init__()
        self.layers: tnn.ModuleList = tnn.ModuleList(
            [tnn.Linear(4, 4), tnn.Linear(4, 4)]
        )

    def forward(self, x):
        return self.layers[1](self.layers[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
