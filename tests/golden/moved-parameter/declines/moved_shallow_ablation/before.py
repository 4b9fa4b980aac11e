"""An ablation switches the converted parameter off on a shallow copy of the model."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.pos = nn.Parameter(torch.randn(4, dtype=torch.float64)).float()

    def forward(self, x):
        if self.pos is not None:
            x = x + self.pos
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from ablate import effect
    return effect(model, torch.ones(4, 4))
