"""The helper needs the name `torch`."""

from torch.nn import Linear, Module

torch = True


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Net(Module):
    def __init__(self):
        super().__init__()
        self.fc = Linear(4, 4)

    def forward(self, x):
        return self.fc(x) + sum(p.sum() for p in _replica_parameters(self))


def patch(model):
    model.forward = lambda x: model.fc(x)
