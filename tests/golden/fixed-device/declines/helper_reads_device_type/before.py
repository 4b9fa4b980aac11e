"""The global device goes to a helper that reads `device.type`."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


def frequencies(size, device):
    dtype = torch.float32 if device.type == "mps" else torch.float64
    return torch.arange(size, dtype=dtype, device=device).mul(-0.5).exp().float()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) * frequencies(4, device=DEVICE)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
