"""A global table is replaced by a number from outside."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


WEIGHT = torch.ones(4)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) * WEIGHT

def check(model):
    import before
    before.WEIGHT = 0.5
    return model(torch.ones(2, 4))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
