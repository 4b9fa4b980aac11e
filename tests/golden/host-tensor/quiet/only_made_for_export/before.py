"""Code that runs only under a trace is not run by replicas."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        if torch.jit.is_tracing():
            x = x + torch.zeros(4)
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
