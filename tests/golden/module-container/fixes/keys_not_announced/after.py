"""The listed layers, from another file, hold only `nn.Parameter(...).to(device)`, which is registered on the host."""
import torch
import torch.nn as nn
import torch.nn.functional as F

from layers import Scale


class Net(nn.Module):
    def __init__(self, device='cpu'):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.scales = nn.ModuleList([Scale(4, device) for _ in range(2)])

    def forward(self, x):
        for scale in self.scales:
            x = scale(self.fc(x))
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
