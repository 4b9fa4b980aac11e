"""The tensor is made for the host."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device="cpu"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        n = torch.randperm(4, device=self.device).numpy()
        return self.fc(x) * float(n.sum())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
