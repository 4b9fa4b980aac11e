"""Each partial keeps its own copy of a spread dict."""

from functools import partial

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        opts = dict(k=2)
        self.p = partial(self.a, **opts)
        opts["k"] = 5
        self.q = partial(self.a, **opts)

    def a(self, x, k=1):
        return self.fc(x) * k

    def forward(self, x):
        return self.p(x) + self.q(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
