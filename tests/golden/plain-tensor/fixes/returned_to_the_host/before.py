"""Other code reads the tensor on the host."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.a = torch.randn(4)

    def get(self):
        return self.a

    def forward(self, x):
        return self.fc(x) * self.a


def check(m):
    from dpfix.verify import two_devices

    with two_devices():
        m.cuda().get() + torch.ones(4)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
