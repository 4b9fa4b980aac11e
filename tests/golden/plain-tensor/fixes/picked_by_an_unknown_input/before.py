"""A move after the indexing would come too late."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.weights = torch.rand(4).to(DEVICE)

    def forward(self, x, labels):
        return self.weights[labels] * x.sum(1)


def build():
    return Net()


def inputs():
    return torch.randn(4, 4), torch.arange(4)
