"""forward compares the weights' device with the input's, and moves the model if they differ."""
import torch
import torch.nn as nn
from dpfix.verify import two_devices


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Metric(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Linear(4, 4)

    def forward(self, x):
        if next(_replica_parameters(self)).device != x.device:
            self.to(x.device)
        return self.features(x).pow(2)


def build():
    return Metric()


def check(model):
    with two_devices():
        return model(torch.ones(4, 4).cuda()).tolist()


def inputs():
    return (torch.randn(4, 4),)
