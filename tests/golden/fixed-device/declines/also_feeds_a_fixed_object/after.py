"""One of the tensors goes to an object that stays on the device."""

import torch
from torch import nn


class Scorer:
    def __init__(self, device):
        self.table = torch.ones(4, 4, device=device)

    def __call__(self, x):
        return x @ (
            self.table.to(x.device) if isinstance(x, torch.Tensor) else self.table
        )


class Net(nn.Module):
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = device
        self.scorer = Scorer(device)

    def forward(self, x):
        score = self.scorer(x.to(self.device)).to(x.device)
        return self.fc(self.noise(x.shape)) + score

    def noise(self, shape):
        return torch.ones(shape, device=self.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
