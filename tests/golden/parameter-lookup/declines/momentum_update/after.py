"""The update would land on copies."""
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
        self.fast, self.slow = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        for fast, slow in zip(
            _replica_parameters(self.fast), self.slow.parameters()
        ):
            slow.data = 0.5 * slow.data + 0.5 * fast.data
        return self.fast(x) + self.slow(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
