"""Each partial keeps its own copy of a spread dict."""

from functools import partial

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        opts = dict(k=2)
        self._p_opts = dict(opts)
        opts["k"] = 5
        self._q_opts = dict(opts)

    def p(self, *args, **kwargs):
        return partial(self.a, **self._p_opts)(*args, **kwargs)

    def q(self, *args, **kwargs):
        return partial(self.a, **self._q_opts)(*args, **kwargs)

    def a(self, x, k=1):
        return self.fc(x) * k

    def forward(self, x):
        return self.p(x) + self.q(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
