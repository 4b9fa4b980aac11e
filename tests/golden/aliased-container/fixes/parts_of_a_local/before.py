"""The list holds parts of a local that is registered."""

import torch
import torch.nn as nn


class R(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = nn.Linear(4, 4)
        self.layer2 = nn.Linear(4, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        r = R()
        self.backbone = r
        self.stages = [r.layer1, r.layer2]

    def forward(self, x):
        return self.stages[1](self.stages[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
