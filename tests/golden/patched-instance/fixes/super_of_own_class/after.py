"""In a subclass, this form of super() never ends."""

import functools
import types

import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Linear):
    def __init__(self):
        super().__init__(4, 4)

    def train(self, mode=True):
        return super(self.__class__, self).train(mode)


def fwd(self, x):
    return F.linear(x, self.weight)


def _rebind_on_replicas(module, *names):
    """Bind these methods of one module anew to each DataParallel replica."""
    if isinstance(module, torch.nn.Module):
        earlier = vars(module).get("_replicate_for_data_parallel")
        known = getattr(earlier, "keywords", {}).get("names", ())
        hook = functools.partial(_replicate, module, names={*known, *names})
        vars(module)["_replicate_for_data_parallel"] = hook


def _replicate(module, names):
    replica = type(module)._replicate_for_data_parallel(module)
    return _with_own(replica, module, frozenset(names), _rebind)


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


def _rebind(value, replica):
    """A method, partial or closure that reaches the replica."""

    def own(part):
        return _own(part, replica, _rebind)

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
        return functools.partial(func, *args, **kwargs)
    if not isinstance(value, types.FunctionType):
        return replica if value is replica._replica_of else value
    replica._replica_copies[id(value)] = value  # It may refer to itself.
    old, cells = [value.__defaults__, value.__kwdefaults__], value.__closure__
    parts = [*map(own, old), *map(own_cell, cells or ())]
    if list(map(id, [*old, *(cells or ())])) == list(map(id, parts)):
        return value
    del replica._replica_copies[id(value)]
    code, scope = value.__code__, value.__globals__
    copy = types.FunctionType(code, scope, None, parts[0], tuple(parts[2:]))
    copy.__kwdefaults__ = parts[1]
    return functools.update_wrapper(copy, value)


def build():
    m = Net()
    m.forward = types.MethodType(fwd, m)
    _rebind_on_replicas(m, "forward")
    return m


def inputs():
    return (torch.randn(4, 4),)
