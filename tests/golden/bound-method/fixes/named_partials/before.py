"""Stored partials are given a __name__, under which forward returns their results."""
import torch
import torch.nn as nn
from functools import partial


class Losses(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.terms = []
        for p in (1, 2):
            term = partial(self._distance, p=p)
            term.__name__ = "l%d" % p
            self.terms.append(term)

    def _distance(self, x, p):
        return (self.fc(x) - x).norm(p=p, dim=1)

    def forward(self, x):
        return {term.__name__: term(x) for term in self.terms}


def build():
    return Losses()


def inputs():
    return (torch.randn(4, 4),)
