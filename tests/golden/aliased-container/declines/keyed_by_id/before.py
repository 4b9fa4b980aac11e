"""Per-layer settings are keyed by id(layer)."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.low = nn.Linear(4, 4)
        self.high = nn.Linear(4, 4)
        self.stages = [self.low, self.high]
        self.residual = {id(self.high)}

    def forward(self, x):
        for stage in self.stages:
            x = x + stage(x) if id(stage) in self.residual else stage(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
