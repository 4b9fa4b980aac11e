"""The list grows under another name."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.ls = (ls := [nn.Linear(4, 4), nn.Linear(4, 4)])
        ls.append(nn.Linear(4, 4))

    def forward(self, x):
        for l in self.ls:
            x = l(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
