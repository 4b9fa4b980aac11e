import torch
import torch.nn as nn
import torch.nn.functional as F


from registry import Stack, residual


@residual
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.low = nn.Linear(4, 4)
        self.high = nn.Linear(4, 4)
        self.layers = [self.low, self.high]

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return x


def build():
    return Stack([nn.Linear(4, 4), Net()])


def inputs():
    return (torch.randn(4, 4),)
