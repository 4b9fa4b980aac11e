"""`from config import *` brings in a list called `types`."""

import torch
from torch import nn

from config import *


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(hidden, len(types))
        self.score = lambda x: self.fc(x).softmax(-1)

    def forward(self, x):
        return self.score(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
