"""The stored device is where a frozen global teacher lives."""

import torch
from torch import nn

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
torch.manual_seed(3)
teacher = nn.Linear(4, 3).to(DEVICE).requires_grad_(False)


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.fc = nn.Linear(4, 3)

    def forward(self, x):
        with torch.no_grad():
            target = teacher(x.to(self.device))
        out = self.fc(x)
        noise = torch.full((3,), 0.01, device=self.device)
        return (out + noise - target.to(out.device)).pow(2)


def build():
    return Net(DEVICE)


def inputs():
    return (torch.randn(4, 4),)
