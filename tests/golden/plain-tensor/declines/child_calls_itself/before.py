"""A child's method that calls self(...) also uses its plain tensor, and the parent's forward runs it."""
import torch
import torch.nn as nn


class Coder(nn.Module):
    def __init__(self):
        super().__init__()
        self.std = torch.tensor([0.2, 0.3, 0.4, 0.5])
        self.enc = nn.Linear(4, 2)
        self.dec = nn.Linear(2, 4)

    def forward(self, x):
        return self.enc(x / self.std)

    def reconstruct(self, x):
        return self.dec(self(x)) * self.std


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.coder = Coder()

    def forward(self, x):
        return (self.coder.reconstruct(x) - x).pow(2).sum(1)


def build():
    return Detector()


def inputs():
    return (torch.randn(4, 4),)
