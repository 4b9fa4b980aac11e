"""The update would land on copies."""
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
        self.fast, self.slow = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        for fast, slow in zip(_replica_parameters(self.fast), self.slow.parameters()):
            slow.data = 0.5 * slow.data + 0.5 * fast.data
        return self.fast(x) + self.slow(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
