"""`torch.FloatTensor` also names the host."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x)
        return h + 2 * h.lt(0).type(torch.FloatTensor).to(h.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
