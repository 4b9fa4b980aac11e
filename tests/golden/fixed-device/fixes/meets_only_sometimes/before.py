"""Without the meeting, the tensor may be returned from another device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cuda:0", add=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device, self.add = device, add

    def forward(self, x):
        h = self.fc(x)
        ones = torch.ones(x.shape, device=self.device)
        if self.add:
            return h + ones
        return ones


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
