"""A child's parameters are empty too."""
import torch
from torch import nn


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
        self.stem = nn.Linear(4, 4)
        self.body = nn.Sequential(nn.Linear(4, 4))

    def forward(self, x):
        x = self.stem(x.to(next(_replica_parameters(self.stem)).dtype))
        return self.body(x) + sum(p.norm() for layer in self.body for p in _replica_parameters(layer))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
