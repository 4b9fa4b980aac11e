"""A function on the forward path calls the new method of a grandchild."""

import torch
from torch import nn


def embed(self, x):
    return self.fc(x)


def run(backbone, x):
    return backbone.model.embed(x)


def _set_method(module, name, function):
    """Give one module a method through a subclass, so that DataParallel replicas get their own."""
    base, methods = vars(type(module)).get("_patch", (type(module), {}))
    module.__class__ = type(_set_method_subclass(base, {**methods, name: function}))
    vars(module).pop(name, None)


def _set_method_subclass(base, methods):
    """An empty instance of a new subclass, which pickles as its base and its methods."""

    def reduce(self, protocol):
        return _set_method_subclass, (base, methods), base.__reduce_ex__(self, protocol)[2]

    extras = {"__module__": base.__module__, "__reduce_ex__": reduce, "_patch": (base, methods)}
    return object.__new__(type(base.__name__, (base,), {**methods, **extras}))


def make_backbone():
    backbone = nn.Module()
    backbone.model = nn.Module()
    backbone.model.fc = nn.Linear(4, 4)
    _set_method(backbone.model, "embed", embed)
    return backbone


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = make_backbone()

    def forward(self, x):
        return run(self.backbone, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
