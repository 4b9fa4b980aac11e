import torch
from torch import nn


class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
        self.gate = nn.Parameter(torch.rand(4))

    def forward(self, x):
        return self.blocks(x)


def create(name):
    return globals()[name.capitalize()]()
