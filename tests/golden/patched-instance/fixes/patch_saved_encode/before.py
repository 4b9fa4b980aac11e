"""The patch keeps the old `encode` on the instance under another name."""

import types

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


def normalise_features(model):
    def encode(self, x):
        return nn.functional.normalize(self._raw_encode(x), dim=1)

    model._raw_encode = model.encode
    model.encode = types.MethodType(encode, model)
    return model


def build():
    return normalise_features(Net())


def inputs():
    return (torch.randn(4, 4),)
