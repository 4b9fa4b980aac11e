"""A scalar is drawn with squeeze, which replicated before."""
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
        h = self.fc(x)
        lam = torch.rand(1).squeeze()
        return h * lam


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
