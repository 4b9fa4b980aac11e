"""The input's indexes are scattered into a host tensor."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        scores = self.fc(x)
        chosen = torch.zeros(scores.size(), device=scores.device).scatter_(1, scores.argmax(1, keepdim=True), 1)
        return scores * chosen


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
