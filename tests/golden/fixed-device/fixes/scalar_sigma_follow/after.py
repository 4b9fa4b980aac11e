import torch
from torch import nn
from dpfix.verify import two_devices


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
    def __init__(self, device="cuda:0"):
        super().__init__()
        self.device = device

    def forward(self, sigma: torch.Tensor, x: torch.Tensor):
        return sigma * x + torch.ones(4, device=self.device)

def build():
    return Net("cuda:0" if torch.cuda.is_available() else "cpu")

def inputs():
    return (torch.rand(4, 1), torch.randn(4, 4))

def check(model):
    with two_devices():
        return Net("cuda:0")(torch.tensor(0.5), torch.ones(2, 4).cuda()).tolist()
