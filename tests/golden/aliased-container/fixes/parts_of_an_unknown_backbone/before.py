"""The backbone's children are not known by name."""

from collections import OrderedDict

import torch
import torch.nn as nn


def resnet():
    return nn.Sequential(OrderedDict(layer1=nn.Linear(4, 4), layer2=nn.Linear(4, 4)))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        net = resnet()
        self.backbone = net
        self.stages = [net.layer1, net.layer2]

    def forward(self, x):
        return self.stages[1](self.stages[0](x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
