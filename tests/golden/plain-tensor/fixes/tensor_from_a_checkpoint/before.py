"""A tensor comes from torch.load."""

import io
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, path):
        super().__init__()
        self.mean = torch.load(path)

    def forward(self, x):
        return x - self.mean


def build():
    file = io.BytesIO()
    torch.save(torch.ones(4), file)
    file.seek(0)
    return Net(file)


def inputs():
    return (torch.randn(4, 4),)
