import torch
import torch.nn as nn
import torch.nn.functional as F


class Norm(nn.Module):
    def __init__(self, affine):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(4)) if affine else None

    def forward(self, x):
        x = F.normalize(x, dim=-1)
        return x if self.gain is None else x * self.gain


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [Norm(affine=False) for _ in range(3)]

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
