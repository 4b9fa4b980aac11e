import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.mean = torch.rand(4).to(device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        h = self.fc(x) - self.mean
        return h + torch.ones(4, device=self.mean.device)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.randn(4, 4),)
