"""float() of a float32 parameter gives the parameter itself."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(4)).float()
        self.fc = nn.Linear(4, 4).to("cpu")

    def forward(self, x):
        return self.fc(x) * self.gain


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
