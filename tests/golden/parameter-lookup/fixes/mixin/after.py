"""A mixin without a base, reached through a callback."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Typed:
    def cast(self, x):
        return x.to(
            next(p.dtype for p in _replica_parameters(self) if p.is_floating_point())
        )


class Net(Typed, nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return self.fc(torch.cat(list(map(self.cast, x.split(1)))))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
