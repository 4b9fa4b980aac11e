"""One branch stores a layer and the other a lambda."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, down=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        if down:
            self.f = lambda x: self.fc(x)[:, :4]
        else:
            self.f = nn.Identity()

    def forward(self, x):
        return self.f(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
