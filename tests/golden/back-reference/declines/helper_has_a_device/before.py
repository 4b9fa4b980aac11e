"""A helper holds a layer and a device."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Search:
    def __init__(self, layer, device):
        self.layer = layer
        self.device = device

    def run(self, x):
        return self.layer(x) + torch.ones(4).to(self.device)

class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.helper = Search(self.fc, device)

    def forward(self, x):
        return self.helper.run(x)

def build():
    return Net("cuda:0").cuda()


def inputs():
    return (torch.randn(4, 4),)
