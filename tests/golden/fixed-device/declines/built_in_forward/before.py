import torch
from torch import nn


device = torch.device("cuda:0")

class Grid(nn.Module):
    def forward(self, n):
        return torch.arange(n, device=device).float()

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + Grid()(x.size(1))

def build():
    return Net().to(device)

def inputs():
    return (torch.randn(4, 4),)
