"""Two methods are replaced by the same one, each under its own condition."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, a=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if a:
            self.enc = self.ident
        if not a:
            self.dec = self.ident

    def ident(self, x):
        return self.fc(x)

    def enc(self, x):
        return x * 2

    def dec(self, x):
        return x * 3

    def forward(self, x):
        return sum(self.dec(self.enc(part)) for part in (x, x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
