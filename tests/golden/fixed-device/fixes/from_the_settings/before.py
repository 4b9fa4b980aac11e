"""The device is one of the run's settings."""

import types

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, args):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.args = args

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(self.args.device)


def build():
    return Net(types.SimpleNamespace(device="cuda:0"))


def inputs():
    return (torch.randn(4, 4),)
