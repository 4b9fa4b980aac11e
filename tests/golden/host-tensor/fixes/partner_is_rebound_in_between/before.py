"""The variable is on the replica only after the tensor is made."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = x.cpu()
        ramp = torch.arange(4)
        h = h.to(x.device)
        return h + ramp


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
