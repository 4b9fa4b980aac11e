"""A flag in the checkpoint guards no mere cache."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("norm", torch.ones(4))
        self.register_buffer("is_ready", torch.tensor(False))

    def forward(self, x):
        if not self.is_ready:
            self.norm = x.norm(dim=0).detach()
            self.is_ready = torch.tensor(True, device=x.device)
        return x / self.norm


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
