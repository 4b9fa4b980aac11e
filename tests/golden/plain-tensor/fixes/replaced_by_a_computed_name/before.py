"""Settings from a file may put a number in the tensor's place."""

import json

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.ones(4)

    def forward(self, x):
        return x * self.scale


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    net = Net()
    for key, value in json.loads('{"scale": 0.5}').items():
        setattr(net, key, value)
    return net(torch.ones(4, 4))
