"""A shallow copy of the patched model drops the patch and gets its own temperature."""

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


def as_extractor(model):
    def forward(self, x):
        return self.encode(x)

    model.forward = types.MethodType(forward, model)
    return model


def build():
    from calibrate import classifier_view

    return classifier_view(as_extractor(Net()), 2.5)


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
