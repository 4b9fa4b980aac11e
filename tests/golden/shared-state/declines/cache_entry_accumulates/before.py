"""A dict holds a recurrent state that starts at zero and is updated in place."""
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
        self.state = {}

    def forward(self, x):
        key = "mean"
        if key not in self.state:
            self.state[key] = torch.zeros(4, device=x.device)
        self.state[key].add_(x.mean(0).detach())
        return self.fc(x) - self.state[key]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
