"""`cuda` and `to` take their second argument differently."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + torch.ones(4).cuda(
            "cuda" if hasattr(self, "_is_replica") else (0), True
        )


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
