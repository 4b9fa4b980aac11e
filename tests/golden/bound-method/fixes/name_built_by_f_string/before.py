"""The method's name is built from a setting."""

import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, method="dot"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.score = getattr(self, f"{method}_score")

    def dot_score(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.score(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
