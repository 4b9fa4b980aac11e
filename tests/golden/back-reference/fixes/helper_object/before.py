"""A plain helper object keeps the model."""
import torch
from torch import nn


class Scorer:
    def __init__(self, model):
        self.model = model

    def score(self, x):
        return self.model.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.scorer = Scorer(self)

    def forward(self, x):
        return self.scorer.score(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
