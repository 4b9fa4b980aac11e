"""Hidden layers live only in a plain list, so they are never registered, moved, saved or replicated."""
import torch
from torch import nn


class TabularRegressor(nn.Module):
    def __init__(self, n_features, widths=(16, 16, 8), dropout=0.0):
        super().__init__()
        self.hidden = nn.ModuleList()
        prev = n_features
        for width in widths:
            self.hidden.append(nn.Linear(prev, width))
            self.hidden += [nn.LayerNorm(width), nn.GELU()]
            if dropout > 0:
                self.hidden.append(nn.Dropout(dropout))
            prev = width
        self.readout = nn.Linear(prev, 1)

    def forward(self, rows):
        for layer in self.hidden:
            rows = layer(rows)
        return self.readout(rows)


def build():
    return TabularRegressor(n_features=10)


def inputs():
    return (torch.randn(4, 10),)


ADDS_KEYS = True
