"""The global device goes to a helper that caches its result for each device."""

import functools

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


@functools.lru_cache(maxsize=None)
def causal_mask(size, device):
    return torch.ones(size, size, device=device).tril()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) @ causal_mask(4, device=DEVICE)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
