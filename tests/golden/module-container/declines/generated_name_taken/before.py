import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for i in range(2):
            setattr(self, f"conv_{i}", nn.Linear(4, 4))
        self.conv = [nn.Linear(4, 4), torch.relu, nn.Linear(4, 4)]

    def forward(self, x):
        for i in range(2):
            x = getattr(self, f"conv_{i}")(x)
        for step in self.conv:
            x = step(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
