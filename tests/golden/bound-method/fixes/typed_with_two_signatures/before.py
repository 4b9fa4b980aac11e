"""A dispatcher could not be given a type."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gated: bool = True) -> None:
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.step = self.gate if gated else self.project

    def forward(self, x):
        return self.step(x)

    def gate(self, x: torch.Tensor, bias: float = 0.0) -> torch.Tensor:
        return self.fc(x).sigmoid() + bias

    def project(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
