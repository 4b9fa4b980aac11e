"""The script's top-level training loop calls its counter `iter`."""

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
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        l2 = sum(p.pow(2).sum() for p in _replica_parameters(self))
        return self.fc(x) + 0.1 * l2


max_iters = 2
model = Net()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for iter in range(max_iters):
    optimizer.zero_grad()
    model(torch.randn(4, 4)).mean().backward()
    optimizer.step()


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
