"""A subclass would fail the test of the type."""

import types

import torch
import torch.nn as nn
import torch.nn.functional as F


def fwd(self, x):
    return F.linear(x, self.weight) * 2


def init(m):
    if type(m) == nn.Linear:
        nn.init.eye_(m.weight)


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


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.forward = types.MethodType(fwd, self.fc)
        _bind_on_replicas(self.fc, "forward")

    def forward(self, x):
        return self.fc(x)


def build():
    return Net().apply(init)


def inputs():
    return (torch.randn(4, 4),)
