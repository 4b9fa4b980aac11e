import torch
from torch import nn


class Cond(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.project = lambda x: self.fc(x)

    def forward(self, x, scale=1.0):
        return self.project(x) * scale

TAKES_SCALE = {Cond}

def build():
    from stack import Stack
    return Stack([Cond(), nn.ReLU()], TAKES_SCALE)

def inputs():
    return (torch.randn(4, 4),)
