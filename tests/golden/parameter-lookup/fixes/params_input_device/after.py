"""The input goes straight into a layer, so its device can stand in for the first parameter's."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(6, 3)

    def forward(self, x):
        out = self.fc(x)
        return out + torch.arange(3, device=x.device)  # class prior


def build():
    return Net()


def inputs():
    return (torch.randn(4, 6),)
