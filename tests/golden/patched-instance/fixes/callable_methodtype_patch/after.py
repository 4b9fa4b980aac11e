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


def _bind_on_replicas(module, *names):
    """Bind these plain methods of one module to each DataParallel replica."""

    def replicate(self):
        replica = earlier(self)
        for name in vars(self).keys() & vars(self).get("_to_bind", ()):
            if getattr(vars(self)[name], "__self__", None) is self:
                function = vars(self)[name].__func__
                vars(replica)[name] = type(vars(self)[name])(function, replica)
        return replica

    if isinstance(module, torch.nn.Module):
        cls = type(module)
        vars(module)["_to_bind"] = {*vars(module).get("_to_bind", ()), *names}
        if "_binds" not in vars(cls):
            earlier = cls._replicate_for_data_parallel
            cls._replicate_for_data_parallel, cls._binds = replicate, True


def adapt_for_retrieval(net, code_size):
    def describe(self, img):
        return self.body(img).relu().amax(dim=(2, 3))

    def retrieval_forward(self, img):
        return torch.tanh(self.top(self.describe(img)))

    net.top = nn.Linear(net.top.in_features, code_size)
    net.describe = types.MethodType(describe, net)
    net.forward = types.MethodType(retrieval_forward, net)
    _bind_on_replicas(net, "describe", "forward")
    return net


def build():
    return adapt_for_retrieval(StockClassifier(), code_size=5)


def inputs():
    return (torch.randn(4, 3, 8, 8),)
