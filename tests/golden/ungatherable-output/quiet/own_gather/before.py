"""The wrapper joins in its own way."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return len(x)


class Summing(nn.DataParallel):
    def gather(self, outputs, device):
        return sum(outputs)


def use():
    return Summing(Net().to(DEVICE))(torch.ones(4, 4))
