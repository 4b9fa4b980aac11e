"""By then the name no longer holds a tensor."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        x = self.fc(x).chunk(2, dim=1)
        return x[0] + torch.ones(2, device=next(self.parameters()).device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
