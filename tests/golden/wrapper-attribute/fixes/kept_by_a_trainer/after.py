"""The wrapper comes from another file, and is kept in an attribute."""

import torch
from tools import wrap
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.width = 4

    def forward(self, x):
        return self.fc(x)


def _unwrapped(model):
    """The model itself, whether or not it is in a DataParallel."""
    return model.module if isinstance(model, torch.nn.DataParallel) else model


class Trainer:
    def __init__(self, model):
        self.model = model

    def width(self):
        return _unwrapped(self.model).width


def use():
    return Trainer(wrap(Net())).width(), Trainer(Net()).width()
