"""The other number is a plain one at first."""

import math

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x).mean()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    best = math.inf
    for _ in range(2):
        print(float(best))
        best = model(torch.ones(4, 4))
