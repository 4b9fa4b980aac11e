"""backward would look the parameters up again."""
import torch
from torch import nn


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias):
        return x * weight + bias

    @staticmethod
    def backward(ctx, grad):
        return grad, grad.sum(0), grad.sum(0)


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
        self.norm = nn.LayerNorm(4)

    def forward(self, x):
        return Scale.apply(x, *_replica_parameters(self.norm))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
