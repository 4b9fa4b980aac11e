"""`forward` moves a layer that all replicas share."""

import torch
from torch import nn

SHARED = nn.LayerNorm(4)


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        SHARED.to(self.device)
        return self.fc(x) + torch.ones(4, device=self.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
