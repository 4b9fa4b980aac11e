"""The loop was empty on a replica, and would now mix devices."""

import torch
from torch import nn

ANCHOR = torch.zeros(4).cuda()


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
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(
            ((p - ANCHOR.to(p.device)) ** 2).sum() for p in _replica_parameters(self)
        )


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
