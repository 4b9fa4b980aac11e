"""The first child has no weight."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(4, elementwise_affine=False)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(self.norm(x.to(next(self.parameters()).dtype)))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
