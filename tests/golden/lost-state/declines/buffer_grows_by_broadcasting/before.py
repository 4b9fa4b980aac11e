"""A copy needs the same size."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"
UNSAFE_FIXES = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("centre", torch.zeros(1))

    def forward(self, x):
        self.centre = self.centre + x.mean(0)
        return x


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    assert model.module.centre.any()
    return model.module.centre
