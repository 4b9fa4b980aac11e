"""Normalisation constants are plain tensor attributes pinned to a device in __init__,
so neither .to() nor replication moves them. Existing checkpoints do not contain them."""
import torch
from torch import nn


class SatelliteTileNet(nn.Module):
    def __init__(self, device="cpu"):
        super().__init__()
        self.band_centre = torch.tensor([0.21, 0.26, 0.19, 0.43]).view(1, 4, 1, 1).to(device)
        self.band_spread = torch.tensor([0.08, 0.07, 0.09, 0.15], device=device).view(1, 4, 1, 1)
        self.conv = nn.Conv2d(4, 5, 3)

    def forward(self, tile):
        tile = (tile - (self.band_centre.to(tile.device) if isinstance(tile, torch.Tensor) and tile.is_cuda else self.band_centre)) / (self.band_spread.to(tile.device) if isinstance(tile, torch.Tensor) and tile.is_cuda else self.band_spread)
        return self.conv(tile).mean(dim=(2, 3))


def build():
    return SatelliteTileNet()


def inputs():
    return (torch.rand(4, 4, 6, 6),)
