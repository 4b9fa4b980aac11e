"""An index on one GPU does not pick from another."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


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
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.device = torch.device(DEVICE)

    def forward(self, x):
        h = self.fc(x)
        h[torch.ones(len(x), 4).to(self.device) == 0] = 0
        return h


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
