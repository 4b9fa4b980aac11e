"""The library may do anything with the device."""

import torch
from torch import nn

import noises


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        return self.fc(x) + noises.sample(4, device=self.device)
