"""self.device places one tensor that meets the input, and another that goes into a torch.distributions prior."""
import torch
import torch.nn as nn
from torch.distributions import Normal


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
class VAE(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.enc = nn.Linear(4, 4)

    def forward(self, x):
        z = self.enc(x) + torch.full((4,), 0.1, device=self.device)
        prior = Normal(torch.zeros(4).to(self.device), 1.0)
        return prior.log_prob(z).sum(1)


def build():
    device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
    return VAE(device).to(device)


def inputs():
    return (torch.randn(4, 4),)
