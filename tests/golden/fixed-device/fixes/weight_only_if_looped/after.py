"""The weight that the new tensor meets exists only if the loop has rounds."""
import torch
import torch.nn as nn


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
    def __init__(self, device, refinements=0):
        super().__init__()
        self.device, self.refinements = device, refinements
        self.out = nn.Linear(4, 4)
        if refinements:
            self.transition = nn.Parameter(torch.eye(4))

    def forward(self, labels):
        z = torch.ones(labels.size(0), 4, device=self.device)
        for _ in range(self.refinements):
            z = torch.tanh(z @ self.transition)
        return self.out(z)


def build():
    return Net(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def inputs():
    return (torch.randn(4, 4),)
