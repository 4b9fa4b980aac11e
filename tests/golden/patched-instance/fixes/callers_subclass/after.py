"""The caller's own subclass keeps its methods."""
from types import MethodType

import torch
from torch import nn


class Tagged(nn.Linear):
    def tag(self):
        return "mine"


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


def negate(model):
    def forward(self, x):
        return -nn.functional.linear(x, self.weight)

    setattr(model, "forward", MethodType(forward, model))
    _bind_on_replicas(model, "forward")
    return model


def build():
    return negate(Tagged(4, 4))


def check(model):
    assert model.tag() == "mine"


def inputs():
    return (torch.randn(4, 4),)
