"""Some instances run the inherited forward."""
import torch
from torch import nn


class Net(nn.Linear):
    def __init__(self, halve=True):
        super().__init__(4, 4)
        if halve:
            self.forward = self.halved

    def halved(self, input):
        return nn.functional.linear(input, self.weight, self.bias) / 2


def build():
    return nn.Sequential(Net(), Net(halve=False))


def inputs():
    return (torch.randn(4, 4),)
