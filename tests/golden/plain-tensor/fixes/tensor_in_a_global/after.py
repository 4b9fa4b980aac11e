"""A module-level tensor is combined with the input."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


MEAN = torch.tensor([0.5, 0.4, 0.4, 0.3]).to(DEVICE)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc((x - MEAN.to(x.device)) / 0.25)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
