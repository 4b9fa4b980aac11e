"""The listed observers move their own table, and count on themselves the samples that they see."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Quantiser(nn.Module):
    def __init__(self, levels):
        super().__init__()
        self.grid = torch.linspace(-1, 1, levels)
        self.seen = 0

    def forward(self, x):
        self.seen += x.size(0)
        grid = self.grid.to(x.device)
        nearest = grid[(x.unsqueeze(-1) - grid).abs().argmin(-1)]
        return x + (nearest - x).detach()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [Quantiser(16), Quantiser(8)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def check(model):
    model(*inputs())
    return [q.seen for q in model.layers]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
