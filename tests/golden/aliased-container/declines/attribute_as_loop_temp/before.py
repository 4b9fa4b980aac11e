"""A loop uses one attribute as its temporary, so only the last layer stays registered."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self, depth=3):
        super().__init__()
        self.layers = []
        for i in range(depth):
            self.fc = nn.Linear(4, 4)
            self.layers.append(self.fc)

    def forward(self, x):
        for layer in self.layers:
            x = F.relu(layer(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
