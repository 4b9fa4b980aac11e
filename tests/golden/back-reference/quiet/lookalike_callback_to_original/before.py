"""The synchronised batch norm pattern: a shared helper calls back into the original on purpose, so the assignment is not lost."""

import torch
from torch import nn


class Coordinator:
    def __init__(self, callback):
        self.callback = callback

    def submit(self, value):
        return self.callback(value)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.register_buffer("level", torch.zeros(3))
        self.coordinator = Coordinator(self.gather)

    def gather(self, mean):
        self.level = 0.9 * self.level + 0.1 * mean.to(self.level.device)

    def forward(self, x):
        self.coordinator.submit(x.detach().mean(0))
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 3),)


BENIGN = True
