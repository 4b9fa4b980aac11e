"""The lists come from map and filter."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.ModuleList(list(map(lambda n: nn.Linear(n, n), [4, 4])))
        self.b = nn.ModuleList(list(map(nn.Linear, [4, 4], [4, 4])))
        self.c = nn.ModuleList(
            list(filter(None, [nn.Linear(4, 4), None, nn.Linear(4, 4)]))
        )

    def forward(self, x):
        for layer in self.a:
            x = layer(x)
        return self.c[1](self.c[0](self.b[1](self.b[0](x))))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
