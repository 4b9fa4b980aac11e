"""The lookup is there to move the input, so `x.device` would silently turn the move into a no-op."""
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
        self.rnn = nn.LSTM(6, 3, batch_first=True)

    def forward(self, x):
        x = x.to(next(_replica_parameters(self)).device)
        return self.rnn(x)[0]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 5, 6),)
