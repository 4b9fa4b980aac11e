"""A decorator of forward looks the device up."""

import torch
import torch.nn as nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


def to_dev(f):
    def w(self, x):
        return f(self, x.to(next(_replica_parameters(self)).device))

    return w


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    @to_dev
    def forward(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
