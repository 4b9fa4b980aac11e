"""An index on the replica picks rows of a host tensor."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        labels = self.fc(x).argmax(1)
        return torch.eye(4, device=labels.device)[labels] * x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
