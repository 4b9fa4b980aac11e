"""No replica reads what the hook puts in the global."""
import torch
from torch import nn


shapes = {}


def hook(module, inputs, output):
    shapes["fc"] = output.shape


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.register_forward_hook(hook)

    def forward(self, x):
        return self.fc(x)


def report():
    return shapes["fc"]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
