"""Base and subclass both assign the list."""
import torch
from torch import nn


class _ChildrenByName:
    """A plain list of child modules, in which each DataParallel replica finds its own copies."""

    def __set_name__(self, owner, name):
        self.name = name

    def __set__(self, module, value):
        module.__dict__[self.name] = value
        module.__dict__["_original_children"] = module._modules

    def __get__(self, module, owner=None):
        if module is None:
            return self
        if self.name not in module.__dict__:
            return module.__getattr__(self.name)
        value = module.__dict__[self.name]
        originals = module.__dict__.get("_original_children", module._modules)
        if originals is module._modules:
            return value
        copies = {child: getattr(module, name) for name, child in originals.items()}
        return [copies.get(child, child) for child in value]


class Base(nn.Module):
    order = _ChildrenByName()

    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(4, 4), nn.Linear(4, 4)
        self.order = [self.a, self.b]

    def forward(self, x):
        return self.order[1](self.order[0](x))


class Net(Base):
    order = _ChildrenByName()

    def __init__(self):
        super().__init__()
        self.order = [self.b, self.a]


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
