"""The global names a GPU, or whatever the settings say."""

import torch
from torch import nn

import os

target = getattr(torch, os.environ["DTYPE"]) if "DTYPE" in os.environ else "cuda:0"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(target)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
