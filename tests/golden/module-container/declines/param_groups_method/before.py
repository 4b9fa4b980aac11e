"""The listed heads are already optimised, through a method of their own."""
import torch
import torch.nn.functional as F
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)

    def param_group(self, lr):
        return {"params": self.fc.parameters(), "lr": 10 * lr}

    def forward(self, h):
        return self.fc(h)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.heads = [Head() for _ in range(2)]

    def forward(self, x):
        h = self.body(x)
        return torch.cat([head(h) for head in self.heads], 1)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from train import make_optimizer
    return len(make_optimizer(model).param_groups)
