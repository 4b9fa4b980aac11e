"""Nothing shows that what `to` gets is a device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, dev):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.dev = dev

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(self.dev)


def build():
    return Net(torch.ones(1).cuda().device if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 4),)
