import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device="cuda:0", use_gpu=True):
        super().__init__()
        self.device = device
        self.use_gpu = use_gpu
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        device = self.device if self.use_gpu else "cpu"
        return self.fc(x) + torch.ones(4, device=device)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.randn(4, 4),)
