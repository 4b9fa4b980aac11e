"""Two host tensors are combined before they meet the input."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        rows = torch.arange(4).unsqueeze(1)
        columns = torch.arange(4).unsqueeze(0)
        return self.fc(x) @ (rows - columns).float().to(x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
