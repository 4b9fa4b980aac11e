"""A plain tensor starts a recurrence, and is also subtracted at the end."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 5)
        self.v_rest = torch.linspace(-0.7, -0.5, 5).to(DEVICE)

    def forward(self, x):
        v = self.v_rest
        for t in range(x.size(1)):
            v = 0.9 * v + self.fc(x[:, t])
        return v - self.v_rest


def build():
    return Net()


def inputs():
    return (torch.randn(4, 6, 3),)
