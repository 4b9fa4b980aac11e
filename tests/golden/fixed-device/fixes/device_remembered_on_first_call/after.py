"""forward remembers the first input's device, so after one call on the original every replica uses that device."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.device = None

    def forward(self, x):
        if self.device is None:
            self.device = x.device
        return self.fc(x) + torch.arange(3).to(x.device)


def build():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Net().to(device)
    model(torch.zeros(1, 3, device=device))
    return model


def inputs():
    return (torch.randn(4, 3),)
