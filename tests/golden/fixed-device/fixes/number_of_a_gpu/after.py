"""The attribute holds the number of a GPU."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, gpu=0):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gpu = gpu

    def forward(self, x):
        z = torch.ones(4)
        if self.gpu >= 0:
            z = z.to(x.device)
        return self.fc(x) + z


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
