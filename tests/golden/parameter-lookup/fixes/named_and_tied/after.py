"""A tied weight counts once, and names keep their form."""
import torch
from torch import nn


def _named_parameters(module, *args, **kwargs):
    """Like `module.named_parameters()`, which is empty on a replica."""
    if "_former_parameters" not in vars(module):
        return module.named_parameters(*args, **kwargs)

    def own(child):
        return vars(child).get("_former_parameters", {}).items()

    return module._named_members(own, *args, **kwargs)


def _own_parameters(module, recurse):
    """Like `module.parameters(recurse)`, which is empty on a replica."""
    if "_former_parameters" not in vars(module):
        return module.parameters(recurse)
    return (p for _, p in _named_parameters(module, recurse=recurse))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.b.weight = self.a.weight
        self.gain = nn.Parameter(torch.ones(1))

    def forward(self, x):
        decay = sum(
            p.square().sum()
            for name, p in _named_parameters(self)
            if name.endswith(".weight")
        )
        own = sum(p.sum() for p in _own_parameters(self, recurse=False))
        return self.b(self.a(x)) + decay + own


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
