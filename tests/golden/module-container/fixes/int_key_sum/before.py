import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = {}
        for i in range(3):
            self.stages[i + 1] = nn.Linear(4, 4)

    def forward(self, x):
        for level in (1, 2, 3):
            x = self.stages[level](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
