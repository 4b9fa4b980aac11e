"""Each argument has a line, and so does the new one."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        ramp = torch.linspace(
            0,  # from
            1,
            4,  # steps
        )
        return self.fc(x) + ramp


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
