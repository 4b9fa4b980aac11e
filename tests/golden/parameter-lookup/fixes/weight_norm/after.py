"""Under weight_norm, weight lags behind a conversion."""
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
        self.fc = nn.Linear(4, 4)
        nn.utils.weight_norm(self.fc)

    def forward(self, x):
        return self.fc(x.to(next(_replica_parameters(self)).dtype))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
