"""On another path the tensor is used on the host."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        ramp = torch.arange(4)
        if self.training:
            x = x + ramp.to(x.device)
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
