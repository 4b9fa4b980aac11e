"""In old PyTorch what an index on a GPU picks from the host stays there."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        labels = self.fc(x).argmax(1)
        rows = torch.eye(4)[labels].numpy()
        return x * float(rows.sum())


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
