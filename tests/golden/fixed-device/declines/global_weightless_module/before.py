"""A weightless module that remembers its device is a global, so is never replicated."""
import torch
import torch.nn as nn


class Ramp(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device

    def forward(self, batch, width):
        return torch.linspace(0, 1, width, device=self.device).expand(batch, width)


device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
ramp = Ramp(device)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + ramp(x.size(0), 4)


def build():
    return Net().to(device)


def inputs():
    return (torch.randn(4, 4),)
