"""Any key will do."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.by_size = {}
        for size in (2, 4):
            layer = nn.Linear(4, 4)
            self.add_module(f"size{size}", layer)
            self.by_size[size] = layer

    def forward(self, x):
        return self.by_size[x.size(1)](x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
