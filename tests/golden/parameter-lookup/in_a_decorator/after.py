"""A decorator of forward looks the device up."""

import torch
import torch.nn as nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    if not hasattr(module, "_former_parameters"):
        yield from module.parameters()
        return
    seen = set()
    for child in module.modules():
        for parameter in getattr(child, "_former_parameters", {}).values():
            if parameter not in seen:
                seen.add(parameter)
                yield parameter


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
