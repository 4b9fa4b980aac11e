"""A child's parameters are empty too."""
import torch
from torch import nn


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


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 4)
        self.body = nn.Sequential(nn.Linear(4, 4))

    def forward(self, x):
        x = self.stem(x.to(self.stem.weight.dtype))
        return self.body(x) + sum(p.norm() for layer in self.body for p in _replica_parameters(layer))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
