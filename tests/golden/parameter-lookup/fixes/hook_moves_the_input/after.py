"""A pre-hook on the first layer brings host batches to its device."""

import torch
from torch import nn


def to_own_device(layer, args):
    return tuple(arg.to(layer.weight.device) for arg in args)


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
        self.fc = nn.Linear(4, 4)
        self.fc.register_forward_pre_hook(to_own_device)

    def forward(self, x):
        position = torch.arange(4, device=next(_replica_parameters(self)).device)
        return self.fc(x) + position


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
