"""Modules without weights add no keys."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.losses = {"l1": nn.L1Loss(reduction="none"), "l2": nn.MSELoss(reduction="none")}

    def forward(self, x):
        return self.losses["l1"](self.fc(x), x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
