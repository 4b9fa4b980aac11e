"""A script patches a model with a function's __get__."""
import torch
from torch import nn


def doubled(self, x):
    return 2 * nn.functional.linear(x, self.weight, self.bias)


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


def build():
    layer = nn.Linear(4, 4)
    _set_method(layer, "forward", doubled)
    return layer


def check(model):
    assert isinstance(model, nn.Linear) and type(model).__name__ == "Linear"
    assert "doubled" not in nn.Linear.forward.__name__


def inputs():
    return (torch.randn(4, 4),)
