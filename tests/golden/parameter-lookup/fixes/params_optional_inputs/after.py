"""Either input may be None, so neither one's device can be read unconditionally."""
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
        self.words = nn.Embedding(9, 6)
        self.places = nn.Embedding(5, 6)

    def forward(self, ids=None, vectors=None):
        device = next(_replica_parameters(self)).device
        if vectors is None:
            vectors = self.words(ids)
        return vectors + self.places(torch.arange(vectors.size(1), device=device))


def build():
    return Net()


def inputs():
    return (None, torch.randn(4, 5, 6))
