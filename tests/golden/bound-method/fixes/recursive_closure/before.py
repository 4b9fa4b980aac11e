import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

        def refine(x, depth):
            return x if depth == 0 else refine(self.fc(x), depth - 1)

        self.refine = refine

    def forward(self, x):
        return self.refine(x, 3)

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
