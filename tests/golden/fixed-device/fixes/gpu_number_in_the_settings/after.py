"""The settings have a list of GPU numbers."""

from types import SimpleNamespace
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, opt):
        super().__init__()
        self.opt = opt
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(x.device)


def build():
    return Net(SimpleNamespace(gpu_ids=[0, 1]))


def inputs():
    return (torch.randn(4, 4),)
