"""`getattr` would take the bare model's own child."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4
        self.module = nn.Linear(2, 2)

    def forward(self, x):
        return self.fc(x)


def _unwrapped(model):
    """The model itself, whether or not it is in a DataParallel."""
    return model.module if isinstance(model, torch.nn.DataParallel) else model


def width(is_parallel):
    model = Net()
    if is_parallel:
        model = nn.DataParallel(model)
    return _unwrapped(model).width


def use():
    return [width(True), width(False)]
