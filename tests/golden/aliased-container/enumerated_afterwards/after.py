"""The list is registered after it is made, and one element is an argument."""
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


class Net(nn.Module):
    layers = _ChildrenByName()

    def __init__(self, activation):
        super().__init__()
        self.layers = [nn.Linear(4, 4), activation]
        for i, layer in enumerate(self.layers):
            self.add_module(str(i), layer)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def build():
    return Net(nn.PReLU())


def check(model):
    assert type(model.layers) is list and model.layers[0] is getattr(model, "0")
    model.layers.pop()
    assert len(model.layers) == 1


def inputs():
    return (torch.randn(4, 4),)
