"""The parent's forward calls a method of its child."""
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


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRUCell(4, 4)

    def start(self, n):
        return next(_replica_parameters(self)).new_zeros(n, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = Cell()

    def forward(self, x):
        return self.cell.rnn(x, self.cell.start(len(x)))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
