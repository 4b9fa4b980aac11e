"""meshgrid gives a tuple, not a tensor."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.grid = torch.meshgrid(torch.arange(4.0), torch.arange(1.0), indexing="xy")

    def forward(self, x):
        return self.fc(x) + self.grid[0].to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
