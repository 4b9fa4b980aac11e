"""The list is cut with a stored slice object and joined to a plain list."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self, depth=2):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.blocks = [nn.Linear(4, 4) for _ in range(3)]
        self.active = slice(0, depth)

    def forward(self, x):
        x = self.blocks[-1](x)
        for layer in [self.stem] + self.blocks[self.active]:
            x = torch.tanh(layer(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
