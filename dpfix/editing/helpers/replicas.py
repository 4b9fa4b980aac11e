from typing import Any

import torch


def _per_replica(*names: str, convert: Any = None) -> Any:
    """Give each DataParallel replica its own version of these attributes."""

    def decorate(cls: Any) -> Any:
        earlier = vars(cls).get("_replicate_for_data_parallel")

        def replicate(self: Any) -> Any:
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

    def __init__(self, cls: Any, name: str) -> None:
        self.cls, self.name, self.hidden = cls, name, vars(cls).get(name, self)
        self.converts: Any = {}

    def __get__(self, module: Any, owner: Any) -> Any:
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


def _own_gpu(*names: str) -> Any:
    """Let these attributes name each DataParallel replica's own GPU."""

    def decorate(cls: Any) -> Any:
        earlier = vars(cls).get("_replicate_for_data_parallel")

        def replicate(self: Any) -> Any:
            inherited = super(cls, self)._replicate_for_data_parallel
            replica = earlier(self) if earlier else inherited()
            for name in vars(self).keys() & names:
                old = vars(self)[name]
                if str(old).startswith("cuda") or str(old).isdigit():
                    kind: Any = str if isinstance(old, str) else torch.device
                    vars(replica)[name] = kind("cuda")  # The current device.
            return replica

        cls._replicate_for_data_parallel = replicate
        return cls

    return decorate


def _bind_on_replicas(module: Any, *names: str) -> None:
    """Bind these plain methods of one module to each DataParallel replica."""

    def replicate(self: Any) -> Any:
        replica = earlier(self)
        for name in vars(self).keys() & vars(self).get("_to_bind", ()):
            if getattr(vars(self)[name], "__self__", None) is self:
                function = vars(self)[name].__func__
                vars(replica)[name] = type(vars(self)[name])(function, replica)
        return replica

    if isinstance(module, torch.nn.Module):
        cls: Any = type(module)
        vars(module)["_to_bind"] = {*vars(module).get("_to_bind", ()), *names}
        if "_binds" not in vars(cls):
            earlier = cls._replicate_for_data_parallel
            cls._replicate_for_data_parallel, cls._binds = replicate, True


def _rebind_on_replicas(module: Any, *names: str) -> None:
    """Bind these methods of one module anew to each DataParallel replica."""
    if isinstance(module, torch.nn.Module):
        vars(module)["_rebound"] = {*vars(module).get("_rebound", ()), *names}
        if "_rebinds" not in vars(type(module)):
            _rebind_when_replicated(type(module))


def _rebind_when_replicated(cls: Any) -> None:
    import functools

    def deferred(method: Any, replica: Any) -> Any:  # It has no children yet.
        def call(*args: Any, **kwargs: Any) -> Any:
            return _own(method, replica, _rebind)(*args, **kwargs)

        return functools.wraps(method)(call) if callable(method) else method

    def replicate(self: Any) -> Any:
        replica = earlier(self)
        for name in vars(replica).keys() & vars(replica).pop("_rebound", ()):
            vars(replica).update(_replica_of=self, _replica_copies={})
            vars(replica)[name] = deferred(vars(self)[name], replica)
        return replica

    earlier = cls._replicate_for_data_parallel
    cls._replicate_for_data_parallel, cls._rebinds = replicate, True


def _pair(original: Any, replica: Any, copies: Any) -> None:
    for tensors in (original._parameters, original._buffers):
        for name, old in tensors.items():
            copies[id(old)] = None if old is None else getattr(replica, name)
    for name, child in original._modules.items():
        if child is not None:
            copies[id(child)] = replica._modules[name]
            _pair(child, replica._modules[name], copies)


def _own(value: Any, replica: Any, convert: Any) -> Any:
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


def _rebind(value: Any, replica: Any, convert: Any = None) -> Any:
    """A method, partial or closure that reaches the replica."""
    import functools
    import types

    def own(part: Any) -> Any:
        return _own(part, replica, convert or _rebind)

    def own_cell(cell: Any) -> Any:
        try:
            new = own(cell.cell_contents)
        except ValueError:  # The variable was never assigned.
            return cell
        holder: Any = lambda: new  # noqa: E731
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
    copy: Any = type(value)(code, scope, None, parts[0], tuple(parts[2:]))
    copy.__kwdefaults__ = parts[1]
    return functools.update_wrapper(copy, value)


def _move(value: Any, replica: Any) -> Any:
    """A tensor on the replica's device. One without dimensions may stay."""
    if not torch.is_tensor(value) or not (value.is_cuda or value.dim()):
        return value
    with torch.enable_grad():  # Later reads get this same copy.
        moved = value.to(_device_of(replica) or value.device)
    return replica._replica_copies.setdefault(id(value), moved)


def _copy(value: Any, replica: Any) -> Any:
    """A helper object with the replica's own layers and tensors."""

    def own(part: Any, replica: Any) -> Any:
        if torch.is_tensor(part) and part.is_cuda:
            return _move(part, replica)
        return replica if part is replica._replica_of else part

    if not hasattr(value, "__dict__"):
        return value
    copy = object.__new__(type(value))
    vars(copy).update(_own(vars(value), replica, own))
    return replica._replica_copies.setdefault(id(value), copy)


def _copier(*classes: str) -> Any:
    """Copies modules, and objects of these classes, to a replica's device."""

    def convert(value: Any, replica: Any) -> Any:
        if torch.is_tensor(value):
            return _move(value, replica) if value.is_cuda else value
        if isinstance(value, (str, torch.device)):
            is_gpu = str(value).startswith("cuda:")
            return _follow(value, replica) if is_gpu else value
        is_named = type(value).__name__ in classes
        is_copied = is_named or isinstance(value, torch.nn.Module)
        if value is replica._replica_of or not is_copied:
            return _rebind(value, replica, convert)
        kind: Any = type(value)
        copy = replica._replica_copies[id(value)] = kind.__new__(kind)
        vars(copy).update(_own(vars(value), replica, convert))
        return copy

    return convert


def _follow(value: Any, replica: Any) -> Any:
    """The replica's device, spelled the way that `value` names another."""
    device = _device_of(replica)
    if device is None or value == "cuda":
        return value
    if type(value) is int:
        return value if value < 0 or device.index is None else device.index
    if isinstance(value, str):
        return str(device)
    return device if isinstance(value, torch.device) else value


def _device_of(replica: Any) -> Any:
    for tensor in filter(torch.is_tensor, replica._replica_copies.values()):
        return tensor.device
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return None
