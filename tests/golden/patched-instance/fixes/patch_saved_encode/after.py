"""The patch keeps the old `encode` on the instance under another name."""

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


def _rebind_on_replicas(module, *names):
    """Bind these methods of one module anew to each DataParallel replica."""
    if isinstance(module, torch.nn.Module):
        vars(module)["_rebound"] = {*vars(module).get("_rebound", ()), *names}
        if "_rebinds" not in vars(type(module)):
            _rebind_when_replicated(type(module))


def _rebind_when_replicated(cls):
    import functools

    def deferred(method, replica):  # It has no children yet.
        def call(*args, **kwargs):
            return _own(method, replica, _rebind)(*args, **kwargs)

        return functools.wraps(method)(call) if callable(method) else method

    def replicate(self):
        replica = earlier(self)
        for name in vars(replica).keys() & vars(replica).pop("_rebound", ()):
            vars(replica).update(_replica_of=self, _replica_copies={})
            vars(replica)[name] = deferred(vars(self)[name], replica)
        return replica

    earlier = cls._replicate_for_data_parallel
    cls._replicate_for_data_parallel, cls._rebinds = replicate, True


def _own(value, replica, convert):
    if not replica._replica_copies:
        _pair(replica._replica_of, replica, replica._replica_copies)
    if id(value) in replica._replica_copies:
        return replica._replica_copies[id(value)]
    if not isinstance(value, (list, tuple, set, dict)):
        return convert(value, replica) if convert else value
    old = list(value.values() if isinstance(value, dict) else value)
    new = [_own(item, replica, convert) for item in old]
    if list(map(id, old)) == list(map(id, new)):
        return value
    if not isinstance(value, dict):
        return getattr(value, "_make", type(value))(new)
    mapping = value.copy()
    mapping.update(zip(value, new))
    return mapping if type(mapping) is type(value) else type(value)(mapping)


def _pair(original, replica, copies):
    for tensors in (original._parameters, original._buffers):
        for name, old in tensors.items():
            copies[id(old)] = None if old is None else getattr(replica, name)
    for name, child in original._modules.items():
        if child is not None:
            copies[id(child)] = replica._modules[name]
            _pair(child, replica._modules[name], copies)


def _rebind(value, replica, convert=None):
    """A method, partial or closure that reaches the replica."""
    import functools
    import types

    def own(part):
        return _own(part, replica, convert or _rebind)

    def own_cell(cell):
        try:
            new = own(cell.cell_contents)
        except ValueError:  # The variable was never assigned.
            return cell
        holder = lambda: new  # noqa: E731
        return cell if new is cell.cell_contents else holder.__closure__[0]

    if isinstance(value, types.MethodType):
        return types.MethodType(own(value.__func__), own(value.__self__))
    if type(value) is functools.partial:
        func, args, kwargs = own((value.func, value.args, value.keywords))
        bound = functools.partial(func, *args, **kwargs)
        vars(bound).update(vars(value))
        return bound
    if not isinstance(value, types.FunctionType):
        return replica if value is replica._replica_of else value
    # A closure may call itself.
    replica._replica_copies[id(value)] = lambda *a, **k: copy(*a, **k)
    old, cells = [value.__defaults__, value.__kwdefaults__], value.__closure__
    parts = [*map(own, old), *map(own_cell, cells or ())]
    del replica._replica_copies[id(value)]
    if list(map(id, [*old, *(cells or ())])) == list(map(id, parts)):
        return value
    code, scope = value.__code__, value.__globals__
    copy = type(value)(code, scope, None, parts[0], tuple(parts[2:]))
    copy.__kwdefaults__ = parts[1]
    return functools.update_wrapper(copy, value)


def normalise_features(model):
    def encode(self, x):
        return nn.functional.normalize(self._raw_encode(x), dim=1)

    model._raw_encode = model.encode
    model.encode = types.MethodType(encode, model)
    _rebind_on_replicas(model, "_raw_encode", "encode")
    return model


def build():
    return normalise_features(Net())


def inputs():
    return (torch.randn(4, 4),)
