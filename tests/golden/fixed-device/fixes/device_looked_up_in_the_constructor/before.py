"""The constructor asks where the weights are."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.fc = nn.Linear(4, 4).to(device)
        self.where = next(self.parameters()).device

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=self.where)


def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 4),)
