"""The stale read is a call further down."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.size = 0.0

    def forward(self, x):
        self.size = x.abs().mean()
        return self.fc(x)

    def penalty(self):
        return 0.1 * self.size

    def loss(self):
        return self.penalty()


def use():
    model = nn.DataParallel(Net().to(DEVICE))
    model(torch.ones(4, 4))
    return model.loss()
