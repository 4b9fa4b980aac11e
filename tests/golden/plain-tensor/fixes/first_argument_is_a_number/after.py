"""The first argument has no device."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.t = torch.ones(4, dtype=torch.float64)

    def forward(self, scale, x):
        return self.fc(x) * (self.t * scale).float().to(x.device)


def build():
    return Net()


def inputs():
    return (
        2,
        torch.randn(4, 4),
    )
