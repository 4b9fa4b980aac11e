import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.modules = [nn.Linear(4, 4) for _ in range(3)]

    def forward(self, x):
        for m in self.modules:
            x = m(x)
        return x


def build():
    return nn.Sequential(Net())


def inputs():
    return (torch.randn(4, 4),)
