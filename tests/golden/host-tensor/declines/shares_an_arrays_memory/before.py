"""A from_numpy view is made on the spot and written through."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.counts = np.zeros(4, dtype="float32")

    def forward(self, x):
        h = self.fc(x)
        counts = torch.from_numpy(self.counts)
        counts += h.detach().sum(0)
        return h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
