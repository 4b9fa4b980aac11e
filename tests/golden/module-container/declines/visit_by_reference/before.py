"""The initialiser picks modules or children as a method reference; the listed layers start as the identity."""
import torch
import torch.nn as nn
import torch.nn.functional as F


def init_weights(net, recurse=True):
    walk = net.modules if recurse else net.children
    for m in walk():
        if isinstance(m, nn.Linear):
            nn.init.constant_(m.weight, 0.1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]
        for layer in self.layers:
            nn.init.eye_(layer.weight)
        self.out = nn.Linear(4, 2)
        init_weights(self)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
