"""The helper's pair is only ever unpacked."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, both=False):
        super().__init__()
        self.both = both
        if both:
            self.cells, self.back = self.make()
        else:
            self.cells = self.make()

    def make(self):
        cells = nn.Sequential(nn.Linear(4, 4))
        return (cells, nn.Sequential(nn.Linear(4, 4))) if self.both else cells

    def forward(self, x):
        return self.cells[0](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
