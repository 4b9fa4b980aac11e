"""As a buffer it would overflow in half precision."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.scale = torch.tensor([1e5, 2e5, 3e5, 4e5])

    def forward(self, x):
        return self.fc(x) * self.scale.to(x.device) / 1e5


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
