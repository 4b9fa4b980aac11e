"""The constructor sizes its classifier from the last Linear among its modules."""
import torch
import torch.nn.functional as F
from torch import nn


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 8)
        self.proj = nn.Linear(8, 6)
        self.gates = [nn.Linear(8, 1) for _ in range(2)]

    def forward(self, x):
        h = self.stem(x)
        for gate in self.gates:
            h = h * gate(h).sigmoid()
        return self.proj(h)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder()
        for m in self.encoder.modules():
            if isinstance(m, nn.Linear):
                width = m.out_features
        self.classifier = nn.Linear(width, 2)

    def forward(self, x):
        return self.classifier(self.encoder(x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
