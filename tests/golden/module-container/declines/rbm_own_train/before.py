"""The listed RBMs have a train(data) method of their own, for contrastive divergence."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class RBM(nn.Module):
    def __init__(self, n):
        super().__init__()
        self.W = nn.Parameter(torch.randn(n, n) * 0.1)

    def forward(self, v):
        return torch.sigmoid(v @ self.W)

    def train(self, data, lr=0.1):
        for v in data:
            h = torch.sigmoid(v @ self.W.data)
            v1 = torch.sigmoid(h @ self.W.data.t())
            self.W.data += lr * (v - v1).t() @ h


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [RBM(4) for _ in range(2)]
        self.out = nn.Linear(4, 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))
        return self.out(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
