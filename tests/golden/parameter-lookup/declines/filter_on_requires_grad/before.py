"""Under no_grad a replica's copies are detached."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(p.norm() for p in filter(lambda p: p.requires_grad, self.parameters()))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
