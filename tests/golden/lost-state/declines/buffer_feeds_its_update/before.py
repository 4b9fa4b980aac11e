"""Backward needs the old value."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("centre", torch.ones(4))

    def forward(self, x):
        h = self.fc(x) * self.centre
        self.centre = self.centre + h.mean(0)
        return h


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    assert (model.module.centre != 1).any()
