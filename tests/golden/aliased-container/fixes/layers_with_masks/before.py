import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.low = nn.Linear(4, 4)
        self.high = nn.Linear(4, 4)
        self.bands = [(self.low, torch.tensor([1.0, 1, 0, 0])), (self.high, torch.tensor([0.0, 0, 1, 1]))]

    def forward(self, x):
        return sum(layer(x) * mask for layer, mask in self.bands)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
