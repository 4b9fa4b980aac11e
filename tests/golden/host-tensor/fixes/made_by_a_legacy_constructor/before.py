"""The old constructors take no GPU as their device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        noise = torch.FloatTensor(x.size()).fill_(0.5)
        return self.fc(x + noise)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
