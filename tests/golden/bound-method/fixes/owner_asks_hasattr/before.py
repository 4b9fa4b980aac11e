"""A method would make the owner's hasattr always true."""

import torch
import torch.nn as nn


class Blk(nn.Module):
    def __init__(self, use):
        super().__init__()
        self.l = nn.Linear(4, 4)
        if use:
            self.post = self._post

    def _post(self, x):
        return self.l(x)

    def forward(self, x):
        return self.l(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.bs = nn.ModuleList([Blk(True), Blk(False)])

    def forward(self, x):
        for b in self.bs:
            x = b(x)
            if hasattr(b, "post"):
                x = b.post(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
