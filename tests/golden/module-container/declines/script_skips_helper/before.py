"""The scripted model skips a helper method that runs unscriptable auxiliary heads."""
import torch
import torch.nn as nn
import torch.nn.functional as F


class Aux(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, **kwargs):
        return self.fc(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.aux = [Aux(), Aux()]

    def deep_supervision(self, h):
        return sum(head(h) for head in self.aux)

    def forward(self, x):
        h = self.body(x)
        if not torch.jit.is_scripting():
            h = h + self.deep_supervision(h)
        return h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
