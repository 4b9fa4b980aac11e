"""A cached projection is filled at random by a separate statement."""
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
        self.proj = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.proj:
            w = torch.empty(n, n, device=x.device)
            w.normal_()
            self.proj[n] = w
        return self.fc(x) @ self.proj[n]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
