import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.basis = torch.rand(4, 4).to(device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        x = x.type_as(self.basis)
        return self.fc(x @ self.basis)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.randn(4, 4),)
