"""A function on the forward path calls the new method of a grandchild."""
import types

import torch
from torch import nn


def embed(self, x):
    return self.fc(x)


def run(backbone, x):
    return backbone.model.embed(x)


def make_backbone():
    backbone = nn.Module()
    backbone.model = nn.Module()
    backbone.model.fc = nn.Linear(4, 4)
    backbone.model.embed = types.MethodType(embed, backbone.model)
    return backbone


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = make_backbone()

    def forward(self, x):
        return run(self.backbone, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
