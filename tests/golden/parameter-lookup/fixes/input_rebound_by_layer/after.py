"""The input is replaced by a layer's output, which is still beside the weights."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        x = torch.relu(self.fc(x))
        return x + torch.ones(4, device=x.device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
