"""The input is added to a tensor made on the looked-up device."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRU(4, 4)

    def forward(self, x):
        device = x.device
        return x + torch.ones(x.size(1), device=device)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
