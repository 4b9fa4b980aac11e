"""forward adds a weight penalty summed over self.parameters(); on a replica the sum is empty,
so the penalty silently becomes zero."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class SparseRegression(nn.Module):
    def __init__(self, dim=6, sparsity=0.05):
        super().__init__()
        self.sparsity = sparsity
        self.net = nn.Sequential(nn.Linear(dim, 8), nn.Tanh(), nn.Linear(8, 1))

    def forward(self, x, target):
        error = (self.net(x).squeeze(-1) - target).square()
        penalty = sum(p.abs().sum() for p in _replica_parameters(self))
        return error + self.sparsity * penalty


def build():
    return SparseRegression()


def inputs():
    return (torch.randn(4, 6), torch.randn(4))
