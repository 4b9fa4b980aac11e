"""The input may arrive on the host, where a buffer would no longer be."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mean = torch.ones(4)

    def forward(self, x):
        x = x - self.mean.to(x.device)
        return self.fc(x.to(self.fc.weight.device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
