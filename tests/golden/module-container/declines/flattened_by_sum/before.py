"""`sum` joins plain lists only."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = [[nn.Linear(4, 4), nn.Linear(4, 4)], [nn.Linear(4, 4)]]

    def forward(self, x):
        for l in sum(self.ls, []):
            x = l(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
