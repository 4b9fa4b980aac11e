"""A hook object keeps the activation for all replicas."""

import torch
import torch.nn as nn


class SaveFeatures:
    features = None

    def __init__(self, m):
        self.hook = m.register_forward_hook(self.hook_fn)

    def hook_fn(self, module, input, output):
        self.features = output


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.sfs = [SaveFeatures(self.fc)]

    def forward(self, x):
        self.fc(x)
        return self.sfs[0].features + x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
