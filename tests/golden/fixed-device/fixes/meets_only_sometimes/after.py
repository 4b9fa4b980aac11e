"""Without the meeting, the tensor may be returned from another device."""

import torch
from torch import nn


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
class Net(nn.Module):
    def __init__(self, device="cuda:0", add=True):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device, self.add = device, add

    def forward(self, x):
        h = self.fc(x)
        ones = torch.ones(x.shape, device=self.device)
        if self.add:
            return h + ones
        return ones


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
