"""Only a string is split at a comma."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x):
        return self.factor * torch.norm(x, dim=-1)


def make(args):
    values = [int(part) if part.isdigit() else part for part in args.mode[1:-1].split(",")]
    return Net(values[1])
