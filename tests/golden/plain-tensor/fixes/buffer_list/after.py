"""The list holds registered buffers, which .cuda() replaces."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("low", torch.eye(4))
        self.register_buffer("high", torch.ones(4, 4) - torch.eye(4))
        self.filters = [self.low, self.high]

    def forward(self, x):
        return sum(self.fc(x @ f.to(x.device)) for f in self.filters)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
