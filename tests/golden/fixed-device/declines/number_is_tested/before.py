"""GPU 0 is false and GPU 1 is true."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gpu=0):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gpu = gpu

    def forward(self, x):
        return self.fc(self.noise(x.shape)) * (2 if self.gpu else 1)

    def noise(self, shape):
        return torch.ones(shape).cuda(self.gpu)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
