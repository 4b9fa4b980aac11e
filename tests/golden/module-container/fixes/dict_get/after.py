"""ModuleDict has no get."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict()
        for i in range(2):
            self.heads[f"head{i}"] = nn.Linear(4, 4)

    def forward(self, x):
        return dict(self.heads.items()).get("head1")(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
