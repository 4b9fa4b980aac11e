"""The child's base is out of sight, and gets the input too."""

import torch
from graphs import MessagePassing
from torch import nn


class Conv(MessagePassing):
    def forward(self, x, edges):
        return self.propagate(edges, x=x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.edges = torch.tensor([[0, 1], [1, 0]]).cuda()
        self.conv = Conv()

    def forward(self, x):
        return self.conv(x, self.edges)
