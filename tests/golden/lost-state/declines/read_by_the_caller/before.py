"""A getter hands the value to the training loop."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        self.penalty = h.abs().mean()
        return h

    def extra_loss(self):
        return self.penalty


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
