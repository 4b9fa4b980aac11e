"""The variable is more than a place for tensors."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        device = self.device
        assert str(device)
        return self.fc(x) + torch.ones(4, device=device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
