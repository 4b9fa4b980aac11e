"""The parent would call the new child."""

import torch
import torch.nn as nn


class Enc(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 4)
        self.heads = [nn.Linear(4, 4) for _ in range(2)]
        self.b = nn.Linear(4, 4)

    def forward(self, x):
        return sum(h(x) for h in self.heads)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.enc = Enc()

    def forward(self, x):
        for c in self.enc.children():
            x = c(x)
        return self.enc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
