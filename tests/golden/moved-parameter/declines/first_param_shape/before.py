"""The export script reads the input width from the first parameter."""
import torch
import torch.nn as nn
import torch.nn.functional as F

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)
        self.log_std = nn.Parameter(torch.zeros(2, dtype=torch.float64)).float()

    def forward(self, x):
        return self.fc(x) * self.log_std.exp()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    from export import dry_run
    return dry_run(model)
