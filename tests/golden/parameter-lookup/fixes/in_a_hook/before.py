"""A hook is handed the replica."""

import torch
import torch.nn as nn


def cast(m, args):
    return args[0].to(next(m.parameters()).dtype)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.register_forward_pre_hook(cast)

    def forward(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
