import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.mean = torch.rand(4).to(device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x - self.mean)

def build():
    from variants import Restoring
    return Restoring("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.randn(4, 4),)
