"""The parent reads the child's tensor."""

import torch
import torch.nn as nn


class Cfg(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.randn(4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.c = Cfg()

    def forward(self, x):
        return self.fc(x) + self.c.table.to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
