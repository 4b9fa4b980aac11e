"""The plain tensor is read through a property that draws a random number."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, std):
        super().__init__()
        self.std = std
        self.fc = nn.Linear(4, 4)

    @property
    def jitter(self):
        return self.std * float(torch.rand(1))

    def forward(self, x):
        return self.fc(x) * self.std + self.jitter


def build():
    return Net(torch.tensor([0.1, 0.2, 0.3, 0.4]))


def inputs():
    return (torch.randn(4, 4),)
