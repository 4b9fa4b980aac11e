"""A function is handed the module, by forward and by others."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


def device_of(module):
    return next(_replica_parameters(module)).device


def count(module):
    return sum(p.numel() for p in module.parameters())


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.size = count(self)

    def forward(self, x):
        return self.fc(x) + torch.ones(4, device=device_of(self))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
