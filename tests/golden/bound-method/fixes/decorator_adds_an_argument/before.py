"""The decorated methods take more than their signatures say."""

import functools

import torch
import torch.nn as nn


def with_scale(f):
    @functools.wraps(f)
    def g(self, x, scale=1):
        return f(self, x) * scale

    return g


class Net(nn.Module):
    def __init__(self, fast=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.forward = self.a if fast else self.b

    @with_scale
    def a(self, x):
        return self.fc(x)

    @with_scale
    def b(self, x):
        return self.fc(x) * 2


def build():
    return Net()


def inputs():
    return (
        torch.randn(4, 4),
        2,
    )
