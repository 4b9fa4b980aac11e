"""The caller passes a matrix."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, adj):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.adj = adj

    def forward(self, x):
        return self.fc(x) @ self.adj.to(x.device)


def build():
    return Net(torch.eye(4))


def inputs():
    return (torch.randn(4, 4),)
