"""A move after the indexing would come too late."""

import torch
from torch import nn

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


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


def _move(value, replica):
    """A tensor on the replica's device. One without dimensions may stay."""
    if not torch.is_tensor(value) or not (value.is_cuda or value.dim()):
        return value
    with torch.enable_grad():  # Later reads get this same copy.
        moved = value.to(_device_of(replica) or value.device)
    return replica._replica_copies.setdefault(id(value), moved)


def _device_of(replica):
    for tensor in filter(torch.is_tensor, replica._replica_copies.values()):
        return tensor.device
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return None


@_per_replica("weights", convert=_move)
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.weights = torch.rand(4).to(DEVICE)

    def forward(self, x, labels):
        return self.weights[labels] * x.sum(1)


def build():
    return Net()


def inputs():
    return torch.randn(4, 4), torch.arange(4)
