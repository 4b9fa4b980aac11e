"""The tensor is made on the spot, where the input is in reach."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.arange(4, device=x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
