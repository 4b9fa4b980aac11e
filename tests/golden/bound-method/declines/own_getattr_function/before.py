"""The file has its own `getattr`."""

import torch
from torch import nn


def getattr(settings, key, default=None):
    return settings.get(key, default)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.step = self.project

    def forward(self, x):
        return self.step(x)

    def project(self, x):
        return self.fc(x)
