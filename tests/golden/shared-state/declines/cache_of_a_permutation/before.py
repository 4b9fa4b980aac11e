"""A cached random permutation from numpy."""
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
        self.perms = {}

    def forward(self, x):
        n = x.size(1)
        if n not in self.perms:
            self.perms[n] = torch.tensor(np.random.permutation(n), dtype=torch.float, device=x.device)
        return self.fc(x) * self.perms[n]

def build():
    np.random.seed(0)
    return Net()


def inputs():
    return (torch.randn(4, 4),)
