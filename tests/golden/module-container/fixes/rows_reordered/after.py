"""The layers are reached through sorted and reversed rows."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict(
            {"b": nn.Linear(4, 4), "a": nn.Linear(4, 4)}.items(),
        )
        self.blocks = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
        self.tails = nn.ModuleDict(
            {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)},
        )

    def forward(self, x):
        for _, head in sorted(self.heads.items()):
            x = head(x)
        for i, block in reversed(list(enumerate(self.blocks))):
            x = block(x) + i
        for (_, tail), scale in zip(self.tails.items(), (1, 2)):
            x = tail(x) * scale
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
