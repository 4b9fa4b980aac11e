"""A shallow copy of the patched model drops the patch and gets its own temperature."""

import types

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(4, 4)
        self.fc = nn.Linear(4, 3)
        self.temperature = 1.0

    def encode(self, x):
        return self.body(x).relu()

    def forward(self, x):
        return self.fc(self.encode(x)) / self.temperature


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


def as_extractor(model):
    def forward(self, x):
        return self.encode(x)

    model.forward = types.MethodType(forward, model)
    _bind_on_replicas(model, "forward")
    return model


def build():
    from calibrate import classifier_view

    return classifier_view(as_extractor(Net()), 2.5)


def inputs():
    return (torch.randn(4, 4),)


BENIGN = True
