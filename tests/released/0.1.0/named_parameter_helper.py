"""A tied weight counts once, and names keep their form."""
import torch
from torch import nn


def _replica_named_parameters(module, prefix="", recurse=True):
    """Like `module.named_parameters()`, which is empty on a DataParallel replica."""
    if not hasattr(module, "_former_parameters"):
        yield from module.named_parameters(prefix, recurse)
        return
    seen = set()
    for path, child in module.named_modules(prefix=prefix) if recurse else [(prefix, module)]:
        for name, parameter in getattr(child, "_former_parameters", {}).items():
            if parameter not in seen:
                seen.add(parameter)
                yield (path + "." + name if path else name), parameter


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.b.weight = self.a.weight
        self.gain = nn.Parameter(torch.ones(1))

    def forward(self, x):
        decay = sum(p.square().sum() for name, p in _replica_named_parameters(self) if name.endswith(".weight"))
        own = sum(p.sum() for p in (p for _, p in _replica_named_parameters(self, recurse=False)))
        return self.b(self.a(x)) + decay + own


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
