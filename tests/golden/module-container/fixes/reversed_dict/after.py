"""A ModuleDict cannot be reversed."""

import functools
import torch
import torch.nn as nn


def _per_replica(*names, convert=None):
    """Give each DataParallel replica its own version of these attributes."""

    def decorate(cls):
        earlier = vars(cls).get("_replicate_for_data_parallel")

        def replicate(self):
            inherited = super(cls, self)._replicate_for_data_parallel
            replica = earlier(self) if earlier else inherited()
            return _with_own(replica, self, names, convert)

        cls._replicate_for_data_parallel = replicate
        return cls

    return decorate


def _with_own(replica, original, names, convert):
    vars(replica).update(_replica_of=original, _replica_copies={})
    subclass = _replica_class(replica.__class__, names, convert)
    object.__setattr__(replica, "__class__", subclass)
    return replica


@functools.lru_cache(maxsize=None)
def _replica_class(base, names, convert):
    def read(self, name):
        value = base.__getattribute__(self, name)
        if name not in names or "_replica_of" not in vars(self):
            return value
        original, copies = self._replica_of, self._replica_copies
        if vars(self).get(name, read) is not vars(original).get(name):
            return value  # The replica has assigned it.
        if not copies:
            _pair(original, self, copies)
        own = _own(value, self, convert)
        return own if convert else copies.setdefault(id(value), own)

    members = {"__getattribute__": read, "__module__": base.__module__}
    return type(base.__name__, (base,), members)


def _pair(original, replica, copies):
    for tensors in (original._parameters, original._buffers):
        for name, old in tensors.items():
            copies[id(old)] = None if old is None else getattr(replica, name)
    for name, child in original._modules.items():
        if child is not None:
            copies[id(child)] = replica._modules[name]
            _pair(child, replica._modules[name], copies)


def _own(value, replica, convert):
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
    return mapping


@_per_replica("hs")
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hs = {"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)}
        for index, layer in enumerate(self.hs.values()):
            self.add_module(f"hs_{index}", layer)

    def forward(self, x):
        for k in reversed(self.hs):
            x = self.hs[k](x)
        return x


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)


ADDS_KEYS = True
