"""The device is in a settings object of any name."""

from types import SimpleNamespace
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, p):
        super().__init__()
        self.p = p
        self.fc = nn.Linear(p.width, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(self.p.width).to(self.p.device)


def build():
    return Net(SimpleNamespace(width=4, device="cuda:0" if torch.cuda.is_available() else "cpu"))


def inputs():
    return (torch.randn(4, 4),)
