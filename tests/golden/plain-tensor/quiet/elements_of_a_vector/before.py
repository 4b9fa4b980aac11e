"""Elements of a CPU vector are scalars."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.bounds = torch.tensor([0, 2, 4])

    def forward(self, x):
        return self.fc(x)[:, self.bounds[0] : self.bounds[1]] * self.bounds[2]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
