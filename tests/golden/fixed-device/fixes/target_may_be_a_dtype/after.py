"""Nothing shows that what `to` gets is a device."""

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


@_own_gpu("dev")
class Net(nn.Module):
    def __init__(self, dev):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.dev = dev

    def forward(self, x):
        return self.fc(x) + torch.ones(4).to(self.dev)


def build():
    return Net(torch.ones(1).cuda().device if torch.cuda.is_available() else "cpu")


def inputs():
    return (torch.randn(4, 4),)
