"""The first layer is replaced by one without a weight."""

import torch
import torch.nn as nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(self.head(x.to(next(_replica_parameters(self)).dtype)))


def build():
    m = Net()
    m.head = nn.Identity()
    return m


def inputs():
    return (torch.randn(4, 4),)
