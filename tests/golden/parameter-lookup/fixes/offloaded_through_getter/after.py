"""An inference script moves the embedding to the host through a getter."""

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
        self.head = nn.Linear(4, 3)
        self.embed = nn.Embedding(10, 4)

    def get_input_embeddings(self):
        return self.embed

    def forward(self, ids):
        device = next(_replica_parameters(self)).device
        h = self.embed(ids).to(device)
        return self.head(h.mean(1))


def build():
    return Net()


def inputs():
    return (torch.randint(0, 10, (4, 5)),)


def check(model):
    from dpfix.verify import two_devices
    from serve import low_memory

    with two_devices():
        return low_memory(build())(torch.tensor([[1, 2, 3]])).cpu().tolist()
