"""A helper hands the same layer back."""
import torch
from torch import nn


def place(layer, x):
    return layer.to(x.device), x.float()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        self.fc, x = place(self.fc, x)
        return self.fc(x)


def head_of(net: Net):
    return net.fc


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
