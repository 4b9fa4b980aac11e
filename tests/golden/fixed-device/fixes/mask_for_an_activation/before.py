"""An index on one GPU does not pick from another."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = torch.device(DEVICE)

    def forward(self, x):
        h = self.fc(x)
        h[torch.ones(len(x), 4).to(self.device) == 0] = 0
        return h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
