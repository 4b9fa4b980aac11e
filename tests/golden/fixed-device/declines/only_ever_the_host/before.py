"""Every caller passes the host, so one GPU fails too."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        return self.fc(self.noise(x.shape))

    def noise(self, shape):
        return torch.ones(shape, device=self.device)


def build():
    return Net("cpu")


def inputs():
    return (torch.randn(4, 4),)
