"""A global names the first GPU."""
import torch
from torch import nn


DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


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
        self.rnn = nn.GRUCell(4, 4)

    def forward(self, x):
        return self.rnn(x, torch.zeros(len(x), 4).to(next(_replica_parameters(self)).device))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
