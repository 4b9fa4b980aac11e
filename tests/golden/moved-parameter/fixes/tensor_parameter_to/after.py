"""nn.Parameter(...).to(...) returns an unregistered plain tensor whenever it really converts.
A dtype change triggers that here on the CPU, as .cuda() would on a GPU."""
import torch
from torch import nn


class LearnedFourierFeatures(nn.Module):
    def __init__(self, n_bands=5, device="cpu", dtype=torch.float32):
        super().__init__()
        octaves = torch.logspace(0, n_bands - 1, n_bands, base=2, dtype=torch.float64)
        self.frequencies = nn.Parameter(octaves.to(device, dtype))
        self.out = nn.Linear(2 * n_bands, 3)

    def forward(self, t):
        phase = t * self.frequencies
        return self.out(torch.cat([phase.sin(), phase.cos()], dim=-1))


def build():
    return LearnedFourierFeatures()


def inputs():
    return (torch.rand(4, 1),)


ADDS_KEYS = True
