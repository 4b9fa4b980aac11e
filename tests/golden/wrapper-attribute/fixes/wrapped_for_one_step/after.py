"""Only the method that runs in between has the wrapper."""

import torch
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


class Learner:
    def __init__(self):
        self.net = Net()

    def learn(self):
        before = self.net.width
        self.net = nn.DataParallel(self.net)
        during = self.step()
        if during:
            self.net = self.net.module
        return before, during, self.report()

    def step(self):
        return _unwrapped(self.net).width

    def report(self):
        return self.net.width


def use():
    return Learner().learn()
