"""forward reaches the originals through the list to record ranges, by a method."""
import torch
import torch.nn.functional as F
from torch import nn


class QLinear(nn.Linear):
    peak = 0.0

    def observe(self, h):
        self.peak = max(self.peak, h.abs().max().item())


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = QLinear(4, 4)
        self.fc2 = QLinear(4, 2)
        self.observed = [self.fc1, self.fc2]

    def forward(self, x):
        h = self.fc1(x).relu()
        for layer, seen in zip(self.observed, (x, h)):
            layer.observe(seen)
        return self.fc2(h)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    model(*inputs())
    return [model.fc1.peak, model.fc2.peak]
