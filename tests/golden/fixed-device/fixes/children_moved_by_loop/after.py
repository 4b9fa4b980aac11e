"""The trainer leaves the big embedding on the host, with a loop over named_children()."""
import torch
import torch.nn as nn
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
class Recommender(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.device = device
        self.items = nn.Embedding(50, 4)
        self.mlp = nn.Linear(4, 2)

    def forward(self, ids):
        vectors = self.items(ids).to(self.device)
        return self.mlp(vectors)


def build():
    return Recommender(torch.device("cuda:0" if torch.cuda.is_available() else "cpu"))


def check(model):
    import trainer
    with two_devices():
        return trainer.score(trainer.place(build(), "cuda:0"), torch.arange(4))


def inputs():
    return (torch.arange(4),)
