"""The encoder takes a batch object that has `size()` and items, but no `device`."""
import torch
import torch.nn as nn


class Batch:
    def __init__(self, **fields):
        self.fields = fields

    def __getitem__(self, key):
        return self.fields[key]

    def size(self, dim):
        return self.fields["feats"].size(dim)


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, batch):
        start = torch.ones(
            batch.size(0), 4, device=next(_replica_parameters(self)).device
        )
        return start + self.fc(batch["feats"])


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder()

    def forward(self, x):
        return self.encoder(Batch(feats=x))


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
