"""`forward` also moves a layer there."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        return self.fc.to(self.device)(x) + torch.ones(4, device=self.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
