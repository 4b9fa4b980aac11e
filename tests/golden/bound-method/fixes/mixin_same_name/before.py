"""A subclass elsewhere lists first a mixin with a method of the stored method's name."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, attend=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.pool = self._attend if attend else self._gate

    def _attend(self, x):
        return (self.fc(x).softmax(1) * x).sum(1)

    def _gate(self, x):
        return (self.fc(x).sigmoid() * x).mean(1)

    def forward(self, x):
        return self.pool(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from retrieval import Retriever

    return Retriever().embed(torch.ones(2, 4)).tolist()
