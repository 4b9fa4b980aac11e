import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = nn.Parameter(torch.randn(4, dtype=torch.float64)).float()
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        return x * self.act(self.gate)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
