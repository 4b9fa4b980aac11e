"""A subclass gives the chosen method another default."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, fast=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self.a if fast else self.b

    def a(self, x, k=1):
        return self.fc(x) * k

    def b(self, x, k=1):
        return self.fc(x) * 2


class Sub(Net):
    def a(self, x, k=5):
        return self.fc(x) * k


def build():
    return Sub()


def inputs():
    return (torch.randn(4, 4),)
