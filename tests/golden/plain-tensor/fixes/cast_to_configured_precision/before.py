"""One use casts the plain tensor with `.to(self.precision)`, a dtype from the settings."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.precision = getattr(torch, config["precision"])
        self.window = torch.hann_window(4).add(0.5).to(DEVICE)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        framed = x.to(self.precision) * self.window.to(self.precision)
        return self.fc(framed) / self.window


def build():
    return Net({"precision": "float32"})


def inputs():
    return (torch.randn(4, 4),)
