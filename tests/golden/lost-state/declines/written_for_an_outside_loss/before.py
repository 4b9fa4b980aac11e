"""Only a function outside the class reads the value."""
import torch
from torch import nn


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        y = self.fc(x)
        self.penalty = y.pow(2).mean()
        return y


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = Layer()

    def forward(self, x):
        return self.layer(x)


def total_penalty(model):
    return sum(m.penalty for m in model.modules() if isinstance(m, Layer))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
