"""The second round has nothing left to delete."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x)


def build():
    m = Net()
    had_own_forward = "forward" in vars(m)
    old = m.forward
    m.forward = lambda x: x
    for i in range(2):
        m(torch.ones(4))
        if had_own_forward:
            m.forward = old
        else:
            vars(m).pop("forward", None)
    return m


def inputs():
    return (torch.randn(4, 4),)
