"""There is no weight, and the input is a number."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cpu"):
        super().__init__()
        self.device = device

    def forward(self, x):
        return x + torch.ones(4).to(self.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
