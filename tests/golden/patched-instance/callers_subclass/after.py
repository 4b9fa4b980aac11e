"""The caller's own subclass keeps its methods."""

import torch
from torch import nn


class Tagged(nn.Linear):
    def tag(self):
        return "mine"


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


class _NegateMethods:
    """The methods that `negate` gives to a module."""

    def forward(self, x):
        return -nn.functional.linear(x, self.weight)


def negate(model):
    _set_method(model, "forward", _NegateMethods.forward)
    return model


def build():
    return negate(Tagged(4, 4))


def check(model):
    assert model.tag() == "mine"


def inputs():
    return (torch.randn(4, 4),)
