"""A subclass's version of a chosen method gets no branch of its own."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, fast=False):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self.quick if fast else self.exact

    def quick(self, x):
        return self.fc(x)

    def exact(self, x):
        return self.fc(x) * 2


class Heir(Net):
    def quick(self, x):
        return self.fc(x) + 1


def build():
    return Heir()


def inputs():
    return (torch.randn(4, 4),)
