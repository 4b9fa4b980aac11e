"""A model that runs on one GPU and breaks on two, in three ways."""

import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self, width=8, gated=True):
        super().__init__()
        self.stem = nn.Linear(width, width)
        self.layers = [nn.Linear(width, width) for _ in range(2)]
        self.mix = self._gated if gated else self._plain

    def _gated(self, h):
        return self.stem(h).sigmoid() * h

    def _plain(self, h):
        return self.stem(h)

    def forward(self, x):
        h = self.stem(x) + torch.arange(x.size(1), device=next(self.parameters()).device)
        for layer in self.layers:
            h = layer(h).relu()
        return self.mix(h)
