"""One constructor branch shadows the class's forward with a bound method on the instance,
so some instances of the class replicate correctly and others do not."""
import torch
from torch import nn


class MixerUnit(nn.Module):
    __constants__ = ["_use_forward_norm_first"]
    _use_forward_norm_first = False

    def __init__(self, dim, norm_first):
        super().__init__()
        self.norm = nn.LayerNorm(dim)
        self.dense = nn.Linear(dim, dim)
        if norm_first:
            self._use_forward_norm_first = True

    def forward(self, h):
        if self._use_forward_norm_first:
            return self.forward_norm_first(h)
        return self.norm(h + torch.relu(self.dense(h)))

    def forward_norm_first(self, h):
        return h + torch.relu(self.dense(self.norm(h)))


def build():
    return nn.Sequential(MixerUnit(8, norm_first=False), MixerUnit(8, norm_first=True))


def inputs():
    return (torch.randn(4, 5, 8),)
