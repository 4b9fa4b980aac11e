import torch
import torch.nn as nn
import torch.nn.functional as F


def trainable(*shape):
    return nn.Parameter(torch.randn(*shape))


class Gate(nn.Module):
    def __init__(self, weight):
        super().__init__()
        self.weight = weight
        self.register_buffer("mask", torch.ones(4), persistent=False)

    def forward(self, x):
        return x * self.weight * self.mask


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([Gate(trainable(4)) for _ in range(3)])

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
