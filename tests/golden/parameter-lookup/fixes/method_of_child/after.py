"""The parent's forward calls a method of its child."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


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
