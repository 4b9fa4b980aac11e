"""A subclass appends to the list of its base."""
import torch
from torch import nn


class Base(nn.Module):
    """Runs its stages in order."""

    def __init__(self):
        super().__init__()
        self.names, self.stages = [], []
        self.add_stage("first")

    def add_stage(self, name):
        stage = nn.Linear(4, 4)
        setattr(self, name, stage)
        self.names.append(name)
        self.stages.append(stage)

    def forward(self, x):
        for name, stage in zip(self.names, self.stages):
            x = stage(x)
        return x


class Net(Base):
    def __init__(self):
        super().__init__()
        self.last = nn.Linear(4, 4)
        self.names.append("last")
        self.stages.append(self.last)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
