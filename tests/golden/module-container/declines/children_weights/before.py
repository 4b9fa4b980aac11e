"""A logger reads the weight of each child, which a ModuleList lacks."""
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.inp = nn.Linear(4, 4)
        self.hidden = [nn.Linear(4, 4) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        x = self.inp(x)
        for layer in self.hidden:
            x = F.relu(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from monitor import weight_norms
    return weight_norms(model)['out']
