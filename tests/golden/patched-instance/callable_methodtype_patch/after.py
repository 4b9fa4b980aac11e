"""A function outside the class attaches new methods to one instance with types.MethodType;
they stay bound to that instance on every replica."""
import types

import torch
from torch import nn


class StockClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Conv2d(3, 6, 3)
        self.top = nn.Linear(6, 10)

    def forward(self, img):
        return self.top(self.body(img).relu().mean(dim=(2, 3)))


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


class _AdaptForRetrievalMethods:
    """The methods that `adapt_for_retrieval` gives to a module."""

    def describe(self, img):
        return self.body(img).relu().amax(dim=(2, 3))

    def retrieval_forward(self, img):
        return torch.tanh(self.top(self.describe(img)))


def adapt_for_retrieval(net, code_size):
    net.top = nn.Linear(net.top.in_features, code_size)
    _set_method(net, "describe", _AdaptForRetrievalMethods.describe)
    _set_method(net, "forward", _AdaptForRetrievalMethods.retrieval_forward)
    return net


def build():
    return adapt_for_retrieval(StockClassifier(), code_size=5)


def inputs():
    return (torch.randn(4, 3, 8, 8),)
