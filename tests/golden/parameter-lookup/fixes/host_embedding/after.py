import torch
from torch import nn
from dpfix.verify import two_devices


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
        self.fc = nn.Linear(4, 4)
        self.emb = nn.Embedding(10, 4)

    def forward(self, ids):
        device = next(_replica_parameters(self)).device
        return self.fc(self.emb(ids).to(device))

def inputs():
    return (torch.tensor([1, 2, 3, 4]),)

def check(model):
    import train
    with two_devices():
        return train.low_memory()(torch.tensor([1, 2])).tolist()

def build():
    return Net()
