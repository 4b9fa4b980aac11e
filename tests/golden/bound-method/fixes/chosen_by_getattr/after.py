"""The method is picked by name."""
import torch
from torch import nn


def _per_replica(*names, convert=None):
    """Give each DataParallel replica its own version of these attributes."""

    def decorate(cls):
        earlier = vars(cls).get("_replicate_for_data_parallel")

        def replicate(self):
            inherited = super(cls, self)._replicate_for_data_parallel
            replica = earlier(self) if earlier else inherited()
            vars(replica).update(_replica_of=self, _replica_copies={})
            for name in vars(self).keys() & names:
                if not isinstance(vars(type(self)).get(name), _OnReplicas):
                    setattr(type(self), name, _OnReplicas(type(self), name))
                vars(type(self))[name].converts[convert] = None
                vars(replica).pop(name, None)
            return replica

        cls._replicate_for_data_parallel = replicate
        return cls

    return decorate


class _OnReplicas:
    """Fills in a replica's attribute when it is first read."""

    def __init__(self, cls, name):
        self.cls, self.name, self.hidden = cls, name, vars(cls).get(name, self)
        self.converts = {}

    def __get__(self, module, owner):
        if type(module) is self.cls and "_replica_of" in vars(module):
            if self.name in vars(module._replica_of):
                own = vars(module._replica_of)[self.name]
                for convert in self.converts:
                    own = _own(own, module, convert)
                return vars(module).setdefault(self.name, own)
        if self.hidden is not self:
            bind = getattr(self.hidden, "__get__", None)
            return bind(module, owner) if bind else self.hidden
        if module is None:
            return getattr(super(self.cls, owner), self.name, self)
        return getattr(super(self.cls, module), self.name)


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


@_per_replica("op", convert=_rebind)
class Net(nn.Module):
    def __init__(self, mode="once"):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = getattr(self, "_run_" + mode)

    def _run_once(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)


def build():
    return Net()


def inputs():
    return (torch.randn(4, 4),)
