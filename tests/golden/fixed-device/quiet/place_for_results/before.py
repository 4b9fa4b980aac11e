"""The attribute names where results go."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, output_device="cpu"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.output_device = output_device

    def forward(self, x):
        return self.fc(x).to(self.output_device).to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
