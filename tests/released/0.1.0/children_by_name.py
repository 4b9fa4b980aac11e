"""Constructor arguments are stored one by one and in a list."""

import torch
import torch.nn as nn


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


class Net(nn.Module):
    stages = _ChildrenByName()

    def __init__(self, enc, dec):
        super().__init__()
        self.enc, self.dec = enc, dec
        self.stages = [enc, dec]

    def forward(self, x):
        return self.stages[1](self.stages[0](x))


def build():
    return Net(nn.Linear(4, 4), nn.Linear(4, 4))


def inputs():
    return (torch.randn(4, 4),)
