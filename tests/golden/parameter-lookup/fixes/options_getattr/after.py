"""Unknown attributes are looked up in the options, and are None if unset."""
import torch
import torch.nn as nn


class Base(nn.Module):
    def __init__(self, **options):
        super().__init__()
        self.options = options

    def __getattr__(self, name):
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("__") or name == "options":
                raise
            return self.options.get(name)


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class Net(Base):
    def __init__(self, **options):
        super().__init__(**options)
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        penalty = sum(p.pow(2).sum() for p in _replica_parameters(self))
        return self.fc(x) + self.decay * penalty


def build():
    return Net(decay=0.1)


def inputs():
    return (torch.randn(4, 4),)
