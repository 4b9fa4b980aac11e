"""Neither is the replica's, so they do not meet there."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Mix(nn.Module):
    def forward(self, a, b):
        return torch.matmul(a, b)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mix = Mix()
        self.a = torch.eye(4).to(DEVICE)
        self.b = torch.eye(4).to(DEVICE)

    def forward(self, x):
        return self.fc(x) @ self.mix(self.a, self.b).to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
