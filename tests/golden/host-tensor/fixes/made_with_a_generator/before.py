"""Noise comes from a seeded host generator."""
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

    def forward(self, x):
        g = torch.Generator().manual_seed(0)
        noise = torch.randn(4, generator=g)
        return self.fc(x) + noise


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
