"""The function captures a local, so it stays nested."""

import torch
from torch import nn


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


def scale(model, gain):
    def scaled(self, x):
        return gain * nn.functional.linear(x, self.weight)

    _set_method(model, "forward", scaled)
    return model


def build():
    return scale(nn.Linear(4, 4), 3)


def inputs():
    return (torch.randn(4, 4),)
