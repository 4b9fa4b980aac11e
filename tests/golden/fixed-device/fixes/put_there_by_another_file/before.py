"""The helper returns to its caller."""

import torch
from placing import place
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = torch.device(DEVICE)

    def forward(self, x):
        return self.fc(x) + place(torch.zeros(4), device=self.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
