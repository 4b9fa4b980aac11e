"""Under weight_norm, weight lags behind a conversion."""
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
        self.fc = nn.Linear(4, 4)
        nn.utils.weight_norm(self.fc)

    def forward(self, x):
        return self.fc(x.to(next(_replica_parameters(self)).dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
