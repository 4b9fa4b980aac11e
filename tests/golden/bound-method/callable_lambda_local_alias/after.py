"""The stored lambda never mentions self: it closes over local aliases of submodules.
Replicas and deep copies both keep using the original weights."""
import torch
from torch import nn


class SqueezeGate(nn.Module):
    def __init__(self, channels=8, reduction=2):
        super().__init__()
        self.reduce = nn.Linear(channels, channels // reduction)
        self.expand = nn.Linear(channels // reduction, channels)
        narrow, widen = self.reduce, self.expand
        self.summarise = lambda maps: maps.mean(dim=(2, 3))

    def channel_weights(self, s):
        return self.expand(self.reduce(s).relu()).sigmoid()

    def forward(self, maps):
        weights = self.channel_weights(self.summarise(maps))
        return maps * weights[:, :, None, None]


def build():
    return SqueezeGate()


def inputs():
    return (torch.randn(4, 8, 5, 5),)
