"""A function on the forward path calls the new method of a grandchild."""
import types

import torch
from torch import nn


def embed(self, x):
    return self.fc(x)


def run(backbone, x):
    return backbone.model.embed(x)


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


def make_backbone():
    backbone = nn.Module()
    backbone.model = nn.Module()
    backbone.model.fc = nn.Linear(4, 4)
    backbone.model.embed = types.MethodType(embed, backbone.model)
    _bind_on_replicas(backbone.model, "embed")
    return backbone


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = make_backbone()

    def forward(self, x):
        return run(self.backbone, x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
