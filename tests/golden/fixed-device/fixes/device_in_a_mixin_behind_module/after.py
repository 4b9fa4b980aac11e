"""The mixin comes after nn.Module, so its subclass is decorated."""

import torch
from torch import nn


class Options:
    def __init__(self, device):
        self.device = device


def _own_gpu(*names):
    """Let these attributes name each DataParallel replica's own GPU."""

    def decorate(cls):
        earlier = vars(cls).get("_replicate_for_data_parallel")

        def replicate(self):
            inherited = super(cls, self)._replicate_for_data_parallel
            replica = earlier(self) if earlier else inherited()
            for name in vars(self).keys() & names:
                old = vars(self)[name]
                if str(old).startswith("cuda") or str(old).isdigit():
                    kind = str if isinstance(old, str) else torch.device
                    vars(replica)[name] = kind("cuda")  # The current device.
            return replica

        cls._replicate_for_data_parallel = replicate
        return cls

    return decorate


@_own_gpu("device")
class Net(nn.Module, Options):
    def __init__(self, device):
        nn.Module.__init__(self)
        Options.__init__(self, device)
        self.rnn = nn.GRU(4, 3, batch_first=True)

    def forward(self, x):
        return self.rnn(x.unsqueeze(1), self.first_state(x.size(0)))[0]

    def first_state(self, n):
        return torch.zeros(1, n, 3, device=self.device)


def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 4),)
