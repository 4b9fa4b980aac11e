"""The device is also made current."""
import functools
import math

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device

    def init_hidden(self, n):
        torch.cuda.set_device(device=self.device)
        return torch.zeros(n, 4, device=self.device)

    def forward(self, x):
        return self.fc(x) + self.init_hidden(x.size(0))

def build():
    return Net(torch.device("cuda:0")).cuda()


def inputs():
    return (torch.randn(4, 4),)
