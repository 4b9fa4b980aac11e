"""A GPU table scores the input in a method that an evaluation also calls from the host."""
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
        self.w = torch.ones(4).cuda()

    def score(self, x):
        h = self.fc(x)
        return torch.nn.functional.dropout(h, 0.0).split(4, 1)[0].cuda() * self.w

    def forward(self, x):
        return self.score(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
