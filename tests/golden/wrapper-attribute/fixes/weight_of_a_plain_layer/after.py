"""Another child's `weight` is stale, and this one's is not."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Gate(nn.Module):
    def forward(self, x):
        self.weight = x.sigmoid()
        return x * self.weight


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.gate = Gate()

    def forward(self, x):
        return self.gate(self.fc(x))


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    try:
        for _ in range(2):
            size = model.module.fc.weight.numel()
    except Exception:
        size = None
    return size + 1
