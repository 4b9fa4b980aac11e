"""A method named after forward calls its sibling, so both move."""
import types

import torch
from torch import nn


def forward_features(self, x):
    return self.embed(x) + x


def embed(self, x):
    return self.fc(x)


def patch(model):
    model.forward_features = types.MethodType(forward_features, model)
    model.embed = types.MethodType(embed, model)
    return model


class Net(nn.Module):
    def __init__(self, method="forward_features"):
        super().__init__()
        self.method = method
        self.model = patch(nn.ModuleDict({"fc": nn.Linear(4, 4)}))

    def forward(self, x):
        return getattr(self.model, self.method)(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
