"""A dict cache keyed only by shape is shared by all replicas, so the first one to fill it
decides the device for the rest."""
import torch
from torch import nn


class CoordinateAwareConv(nn.Module):
    def __init__(self, channels=3):
        super().__init__()
        self.conv = nn.Conv2d(channels + 2, 4, 1)
        self._ramps = {}

    def ramps_for(self, maps):
        size = tuple(maps.shape[-2:])
        if (size, maps.device) not in self._ramps:
            axes = [torch.linspace(-1, 1, n, device=maps.device) for n in size]
            self._ramps[size, maps.device] = torch.stack(
                torch.meshgrid(*axes, indexing="ij")
            )
        return self._ramps[size, maps.device]

    def forward(self, maps):
        ramps = self.ramps_for(maps).expand(maps.size(0), -1, -1, -1)
        return self.conv(torch.cat([maps, ramps], dim=1))


def build():
    return CoordinateAwareConv()


def inputs():
    return (torch.randn(4, 3, 5, 5),)
