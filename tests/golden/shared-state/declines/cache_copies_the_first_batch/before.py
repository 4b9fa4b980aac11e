"""A dict keeps statistics of the first batch, filled by a separate statement."""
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
        self.stats = {}

    def forward(self, x):
        if "mean" not in self.stats:
            m = torch.zeros(4, device=x.device)
            m.copy_(x.mean(0))
            self.stats["mean"] = m
        return self.fc(x) - self.stats["mean"]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
