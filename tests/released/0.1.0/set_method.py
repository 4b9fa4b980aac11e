"""Outside code points forward at another bound method."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def fused(self, x):
        return self.fc(x)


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
    model = Net()
    _set_method(model, "forward", type(model).fused)
    return model


def inputs():
    return (torch.randn(4, 4),)
