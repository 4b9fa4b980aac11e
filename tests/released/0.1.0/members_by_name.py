"""The list holds a child's children."""
import torch
from torch import nn


class _MembersByName:
    """Holds layers, parameters or methods, of which each DataParallel replica finds its own."""

    def __set_name__(self, owner, name):
        self.name = name

    def __set__(self, module, value):
        module.__dict__[self.name] = value
        module.__dict__["_original_children"] = module._modules
        module.__dict__["_original_parameters"] = module._parameters

    def __get__(self, module, owner=None):
        if module is None:
            return self
        if self.name not in module.__dict__:
            return module.__getattr__(self.name)
        value = module.__dict__[self.name]
        originals = module.__dict__.get("_original_children", module._modules)
        if originals is module._modules:
            return value
        copies = {}
        self._pair(originals, module._original_parameters, module, copies)
        return self._swap(value, copies)

    def _pair(self, children, parameters, replica, copies):
        copies[id(children)] = replica
        for name, parameter in parameters.items():
            copies[id(parameter)] = getattr(replica, name)
        for name, child in children.items():
            if child is not None:
                copies[id(child)] = replica._modules[name]
                self._pair(child._modules, child._parameters, replica._modules[name], copies)

    def _swap(self, value, copies):
        if type(value) in (list, tuple, set):
            return type(value)(self._swap(item, copies) for item in value)
        if isinstance(value, dict):
            return type(value)((key, self._swap(item, copies)) for key, item in value.items())
        owner = id(getattr(getattr(value, "__self__", None), "_modules", value))
        if owner != id(value) and owner in copies:
            return value.__func__.__get__(copies[owner])
        return copies.get(id(value), value)


class Net(nn.Module):
    taps = _MembersByName()

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))
        self.taps = list(self.body.children())[:2]

    def forward(self, x):
        for tap in self.taps:
            x = tap(x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
