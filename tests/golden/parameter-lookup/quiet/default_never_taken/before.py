"""forward always passes the device."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def start(self, n, device=None):
        if device is None:
            device = next(self.parameters()).device
        return torch.zeros(n, 4, device=device)

    def forward(self, x):
        return self.fc(x) + self.start(len(x), x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
