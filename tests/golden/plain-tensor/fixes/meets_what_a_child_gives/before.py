"""The child's result is beside its weights, whatever it was given."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, features):
        return self.fc(features)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.encoder = Encoder()
        self.features = torch.ones(4, 4).to(DEVICE)
        self.graph = torch.eye(4).to(DEVICE)

    def forward(self, x):
        items = self.encoder(self.features)
        return self.fc(x) @ torch.mm(self.graph, items)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
