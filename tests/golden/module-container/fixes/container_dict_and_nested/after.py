"""A dict with string keys and a list of lists, neither registered."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.grid = nn.ModuleList(
            [
                nn.ModuleList([nn.Linear(6, 6) for _ in range(2)])
                for _ in range(2)
            ]
        )
        self.heads = nn.ModuleDict(
            {
                "age": nn.Linear(6, 1),  # years
                "mood": nn.Linear(6, 2),
            }
        )

    def forward(self, x):
        for row in self.grid:
            x = sum(cell(x) for cell in row)
        return torch.cat([head(x) for head in self.heads.values()], dim=1)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 6),)


ADDS_KEYS = True
