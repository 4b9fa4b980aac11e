"""The device is also read as a number."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = torch.device("cuda:0")

    def forward(self, x):
        device = self.device
        return self.fc(x) * device.index + torch.ones(4, device=device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
