"""A parent calls the stored method by its attribute name, and a subclass overrides the private target's helper."""
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, gated):
        super().__init__()
        self.fc = nn.Linear(6, 6)
        self._step_name = "_Block__gated" if gated else "plain"

    def step(self, x):
        return getattr(self, self._step_name)(x)

    def __gated(self, x):
        return self.plain(x).sigmoid() * x

    def plain(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.step(x)


class ScaledBlock(Block):
    def plain(self, x):
        return 2 * self.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = ScaledBlock(gated=True)
        self.second = ScaledBlock(gated=False)

    def forward(self, x):
        return self.second.step(self.first(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 6),)
