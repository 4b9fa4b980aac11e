"""The model would refuse a plain number."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.register_buffer("gain", torch.ones(1))

    def forward(self, x):
        return x * self.gain


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model.gain = 0.0
    assert model(torch.ones(4, 4)).mean() == 0
