"""The input is moved the 0.3 way, by assigning its `.data`."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        device = next(self.parameters()).device
        x.data = x.data.to(device)
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
