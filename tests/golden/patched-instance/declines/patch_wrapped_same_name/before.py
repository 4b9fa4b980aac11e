"""The saved forward is wrapped in a callable object under the same variable name."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 3)
        self.temperature = 1.0

    def encode(self, x):
        return self.body(x).relu()

    def forward(self, x):
        return self.fc(self.encode(x)) / self.temperature


class OutputsToFloat:
    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        return self.function(*args).float()


def prepare(model, full_precision_outputs=True):
    run = model.forward
    if full_precision_outputs:
        run = OutputsToFloat(run)
    model.forward = run
    return model


def build():
    return prepare(Net())


def inputs():
    return (torch.randn(4, 4),)
