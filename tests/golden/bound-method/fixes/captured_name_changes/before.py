"""The lambda sees the last value of the loop variable."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        for gain in (1, 2):
            if gain == 1:
                self.op = lambda x: self.fc(x) * gain

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
