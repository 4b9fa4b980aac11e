"""The parent reads a buffer of the same name, on a child of unknown class."""
import torch
from torch import nn


class HostBank(nn.Module):
    def __init__(self):
        super().__init__()
        self.bank = torch.zeros(4, 4)

    def forward(self, x):
        return x + self.bank.to(x.device)


class Bank(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("bank", torch.ones(4, 4))


class Net(nn.Module):
    def __init__(self, name="Bank"):
        super().__init__()
        self.memory = globals()[name]()

    def forward(self, x):
        return x @ self.memory.bank


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
