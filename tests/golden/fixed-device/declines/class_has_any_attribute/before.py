"""`hasattr` would take the original for a replica."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(self.noise(x.shape))

    def noise(self, shape):
        return torch.ones(shape, device="cuda:0")

    def __getattr__(self, name):
        return self._modules.get(name)
