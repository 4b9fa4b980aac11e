"""The device is the key of an lru_cache."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


@functools.lru_cache(maxsize=None)
def causal(n, device):
    return torch.ones(n, device=device)

class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def forward(self, x):
        return self.fc(x) * self.mask(4)

    def mask(self, n):
        return causal(n, device=self.device)

def build():
    return Net("cuda:0").cuda()


def inputs():
    return (torch.randn(4, 4),)
