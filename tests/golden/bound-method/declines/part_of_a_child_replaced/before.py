"""The layer is replaced in its container after it is captured."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
        self.op = self.body[0].forward
        self.body[0] = nn.Identity()

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
