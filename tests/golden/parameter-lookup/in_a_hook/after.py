"""A hook is handed the replica."""

import torch
import torch.nn as nn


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


def cast(m, args):
    return args[0].to(next(_replica_parameters(m)).dtype)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.register_forward_pre_hook(cast)

    def forward(self, x):
        return self.fc(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
