"""A dict has no device."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, batch):
        return self.fc(batch["x"]) + torch.ones(4, device=next(self.parameters()).device)


def inputs():
    return ({"x": torch.randn(4, 4)},)


def build():
    return Net()
