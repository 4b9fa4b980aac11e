"""A method named after forward calls its sibling, so both move."""
import types

import torch
from torch import nn


def forward_features(self, x):
    return self.embed(x) + x


def embed(self, x):
    return self.fc(x)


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


def patch(model):
    model.forward_features = types.MethodType(forward_features, model)
    model.embed = types.MethodType(embed, model)
    _bind_on_replicas(model, "forward_features", "embed")
    return model


class Net(nn.Module):
    def __init__(self, method="forward_features"):
        super().__init__()
        self.method = method
        self.model = patch(nn.ModuleDict({"fc": nn.Linear(4, 4)}))

    def forward(self, x):
        return getattr(self.model, self.method)(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
