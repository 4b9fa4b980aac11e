"""The lookup is there to move the input, so `x.device` would silently turn the move into a no-op."""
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
        self.rnn = nn.LSTM(6, 3, batch_first=True)

    def forward(self, x):
        x = x.to(next(_replica_parameters(self)).device)
        return self.rnn(x)[0]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 5, 6),)
