"""From a replica that went wrong to the user's line, the attribute and the rule."""

import functools
import inspect
import re
import types
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dpfix.observations import Held, Holder, Observation
from dpfix.verify.devices import CPU
from dpfix.verify.objects import CONTAINERS, Slot, attributes, walk
from dpfix.verify.placement import memory_of
from dpfix.verify.replicas import Call, Replica, TimeLimit, Touch
from dpfix.verify.results import Failure
from dpfix.verify.sites import class_site, classes_of, error_site, summary
from dpfix.verify.snapshot import Changes
from dpfix.verify.watch import Mismatch

_CAUSES = {
    "module-container": "is not registered, so it is neither moved nor copied to the replicas",
    "aliased-container": "still points at the original model, not at the replica's copy",
    "bound-method": "is a stored callable that still uses the original model",
    "patched-instance": "is patched onto the instance and still uses the original model",
    "back-reference": "still points at the original model",
    "plain-tensor": "is a plain tensor, so it is neither moved nor copied to the replicas",
    "moved-parameter": "was converted after nn.Parameter(...), which left it unregistered",
    "fixed-device": "names the same device on every replica",
    "shared-state": "is written during forward, on an object that all replicas share",
    "parameter-lookup": "yields nothing on a replica",
}
_CALLABLES = (types.MethodType, types.BuiltinMethodType, types.FunctionType, functools.partial)


class _Route(NamedTuple):
    """Something that a replica could reach through an unregistered attribute that it read."""

    access: Touch
    owner: nn.Module
    slot: Slot


class Diagnosis:
    def __init__(self, model: nn.Module, call: Call, replica: Replica, changed: Changes):
        """`changed` is what changed on the original while the replicas ran."""
        self._model, self._call, self._replica, self._changed = model, call, replica, changed
        self._modules = dict(model.named_modules())
        self._registered = {id(each) for each in (*self._modules.values(), *model.parameters())}
        self._accesses = replica.accesses
        self._slots: dict[str, list[Slot]] = {}

    def of_error(self, error: BaseException) -> Failure:
        site = (
            getattr(error, "site", None) or error_site(error) or class_site(*self._modules.values())
        )
        if isinstance(error, TimeLimit):
            return Failure("a replica was stopped here: it took far longer than one device", site)
        symptom = f"forward raised {summary(error)}"
        failure = self._explain(symptom) or Failure(f"on a replica, {symptom}")
        return replace(failure, site=failure.site or site).observed(is_error=True)

    def of_difference(self, difference: str) -> Failure:
        symptom = f"compared with one device, {difference}"
        failure = self._explain(symptom) or Failure(symptom)
        site = failure.site or class_site(*self._modules.values())
        return replace(failure, site=site).observed(is_silent=True)

    def of_mismatches(self) -> Iterator[Failure]:
        for mismatch in self._replica.watch.mismatches:
            self._accesses = self._replica.accesses[: mismatch.accesses]
            failure = self._of_mismatch(mismatch)
            site = failure.site or mismatch.site or class_site(*self._modules.values())
            sources = mismatch.origin.sources
            yield replace(failure, site=site).observed(
                steps=mismatch.steps,
                is_on_host=all(device == CPU for _, device in mismatch.strays),
                is_made=not sources,
                is_trained=any(isinstance(t, nn.Parameter) and t.requires_grad for t in sources),
            )
        self._accesses = self._replica.accesses

    def _explain(self, symptom: str) -> Failure | None:
        """Blame the latest read that gives a replica something else than it gives the original."""
        written = {attribute for attribute, _ in self._changed.values()}
        for access in sorted(self._reads(), key=lambda access: not access.site):
            if access.name in ("parameters", "named_parameters"):
                return _blame("parameter-lookup", f"{access.path}()", access, symptom)
            # The first replica is meant to update the original's buffers in place.
            if access.path in written and access.name not in access.module._buffers:
                return _blame("shared-state", access.path, access, symptom)
        for route in self._routes():
            if isinstance(route.slot.value, nn.Module):
                return self._blame_route(route, symptom)
        return None

    def _of_mismatch(self, mismatch: Mismatch) -> Failure:
        symptom, origin = mismatch.message, mismatch.origin
        routes, sources = list(self._routes()), list(origin.sources)
        holders = [route for route in routes if _holds(route.slot.value, sources)]
        holders.sort(key=lambda route: route.access.module is route.owner)  # Where it was left.
        # The outermost frame that has a stale module in hand shows where the replica was left.
        for route in (
            r for _, held in mismatch.frames for r in holders if id(r.slot.value) in held
        ):
            return self._blame_route(route, symptom)
        if holders:
            return self._blame_route(holders[0], symptom)
        for access in reversed(self._accesses):
            if any(_holds(tensor, sources) for tensor in access.held):  # It has been taken out.
                return _blame("shared-state", access.path, access, symptom)
        for slot in walk([("args", self._call.args), ("kwargs", self._call.kwargs)]):
            if _holds(slot.value, sources):
                return Failure(
                    f"the input `{slot.path}` is inside an object, and DataParallel scatters only "
                    f"tensors, tuples, lists and dicts; {symptom}"
                )
        if blamed := _of_global(mismatch):
            return blamed
        devices = {device for _, device in mismatch.strays}
        if origin.made and not origin.is_placed and devices == {CPU}:
            message = f"a tensor is made on the host; {symptom}"
            return Failure(message, origin.made, "host-tensor")
        named = [r for r in routes if r.access.site and _named_device(r.slot.value) in devices]
        for route in sorted(named, key=lambda route: route.access.site != origin.made)[:1]:
            return self._blame_route(route, symptom)
        # Torch made it out of sight, so look for what it could have been computed from.
        for route in () if origin.made else routes:
            if route.access.site and devices & _devices_of(route.slot.value):
                return self._blame_route(route, symptom)
        if not origin.made and devices == {CPU}:  # The old constructors pass no mode.
            return Failure(f"a tensor is made on the host; {symptom}", None, "host-tensor")
        message = f"a tensor is not on the replica's device, {self._replica.device}; {symptom}"
        return Failure(message, origin.made, "fixed-device")

    def _reads(self) -> Iterator[Touch]:
        """The last read of each attribute, latest first."""
        seen = set()
        for access in reversed(self._accesses):
            if not access.is_write and access.path not in seen:
                seen.add(access.path)
                yield access

    def _routes(self) -> Iterator[_Route]:
        for access in self._reads():
            owner = self._modules[self._replica.paths[id(access.module)]]
            if access.path not in self._slots:
                self._slots[access.path] = list(self._shared(access, owner))
            yield from (_Route(access, owner, slot) for slot in self._slots[access.path])

    def _shared(self, access: Touch, owner: nn.Module) -> Iterator[Slot]:
        """What an attribute leads to, if the replica has the same as the original."""
        registries = (owner._modules, owner._parameters, owner._buffers)
        # A data descriptor answers in place of whatever the instance holds.
        if any(access.name in registry for registry in registries) or inspect.isdatadescriptor(
            inspect.getattr_static(type(owner), access.name, None)
        ):
            return
        value = attributes(owner).get(access.name)
        if value is vars(access.module).get(access.name, value):
            yield from walk([(access.path, value)], stop=self._registered)

    def _blame_route(self, route: _Route, symptom: str) -> Failure:
        rule = self._rule(route)
        path = route.slot.path
        if rule in ("bound-method", "patched-instance") and callable(route.slot.chain[0]):
            path = route.slot.attribute
        seen = Observation(holder=self._holder(route))
        return replace(_blame(rule, path, route.access, symptom), seen=(seen,))

    def _holder(self, route: _Route) -> Holder:
        *way, target = chain = route.slot.chain
        loose = (s for s in self._slots[route.access.path] if id(s.value) not in self._registered)
        if any(map(_could_train, loose)):
            value = Held.LOOSE_LAYER
        elif id(target) in self._registered:
            value = Held.OWN_LAYER
        elif any(isinstance(each, nn.Module | nn.Parameter) for each in chain):
            value = Held.FROZEN_LAYER
        else:
            value = Held.DEVICE if _named_device(target) else Held.TENSOR
        plain = (*_CALLABLES, *CONTAINERS, types.CellType, weakref.ref)
        objects = tuple(type(each).__name__ for each in way if not isinstance(each, plain))
        has_callable = any(isinstance(each, _CALLABLES) for each in way)
        classes = classes_of(type(route.owner))
        dicts = tuple(isinstance(each, dict) for each in way if isinstance(each, CONTAINERS))
        return Holder(classes, route.access.name, value, dicts, objects, has_callable)

    def _rule(self, route: _Route) -> str:
        *way, target = route.slot.chain
        if isinstance(target, Tensor) and route.slot.path in self._changed:
            return "shared-state"
        if _named_device(target):
            return "fixed-device"
        if any(isinstance(step, _CALLABLES) for step in way):
            is_patch = _is_patch(route.owner, route.access.name, way[0])
            return "patched-instance" if is_patch else "bound-method"
        if id(target) in self._registered:
            # A model may keep a list under the name `modules`.
            weights = (*nn.Module.modules(route.owner), *route.owner.parameters())
            own = {id(each) for each in weights}
            is_alias = id(target) in own and all(isinstance(step, CONTAINERS) for step in way)
            return "aliased-container" if is_alias else "back-reference"
        if any(isinstance(step, nn.Module | nn.Parameter) for step in route.slot.chain):
            return "module-container"
        source = _converted_parameter(target)
        is_lost = source is not None and id(source) not in self._registered
        return "moved-parameter" if is_lost else "plain-tensor"


def _could_train(slot: Slot) -> bool:
    """The model's `eval()` does not reach a loose layer, so one in that mode is so on purpose."""
    is_in_training = all(each.training for each in slot.chain if isinstance(each, nn.Module))
    return isinstance(slot.value, nn.Parameter) and slot.value.requires_grad and is_in_training


def _of_global(mismatch: Mismatch) -> Failure | None:
    """The innermost of the user's files that has the tensor, or its layer, in a global."""
    for scope, _ in reversed(mismatch.frames):
        data = [(k, v) for k, v in scope.items() if isinstance(v, (Tensor, nn.Module, *CONTAINERS))]
        for slot in walk(each for each in data if not each[0].startswith("__")):
            if _holds(slot.value, list(mismatch.origin.sources)):
                rule = "plain-tensor" if isinstance(slot.value, Tensor) else "module-container"
                message = f"the global `{slot.path}` {_CAUSES[rule]}; {mismatch.message}"
                seen = Observation(variable=slot.attribute)
                return Failure(message, None, rule, slot.path, (seen,))
    return None


def _blame(rule: str, path: str, access: Touch, symptom: str) -> Failure:
    return Failure(f"`{path}` {_CAUSES[rule]}; {symptom}", access.site, rule, path)


def _tensors_of(value: Any) -> list[Tensor]:
    if isinstance(value, nn.Module):
        return [*value.parameters(), *value.buffers()]
    return [value] if isinstance(value, Tensor) else []


def _holds(value: Any, tensors: list[Tensor]) -> bool:
    return any(
        memory_of(own) is memory_of(other) for own in _tensors_of(value) for other in tensors
    )


def _named_device(value: Any) -> torch.device | None:
    if isinstance(value, str) and re.fullmatch(r"cpu|cuda:\d", value):
        return torch.device(value)
    return value if isinstance(value, torch.device) else None


def _devices_of(value: Any) -> set[torch.device | None]:
    tensors = [tensor for tensor in _tensors_of(value) if tensor.dim() or tensor.is_cuda]
    return {_named_device(value), *(tensor.device for tensor in tensors)}


def _is_patch(owner: nn.Module, name: str, value: Any) -> bool:
    """Whether the callable came from outside the class, or is a method put back over itself."""
    hidden = getattr(type(owner), name, None)
    if isinstance(value, types.MethodType):
        methods = (each for cls in type(value.__self__).__mro__ for each in vars(cls).values())
        return value.__func__ is hidden or all(value.__func__ is not each for each in methods)
    return callable(hidden)


def _converted_parameter(tensor: Tensor) -> nn.Parameter | None:
    """The parameter that a tensor was made of, and perhaps changed in place afterwards."""
    node: Any = tensor.grad_fn
    while node is not None and node.next_functions:
        node = node.next_functions[0][0]
    source = getattr(node, "variable", None)
    return source if isinstance(source, nn.Parameter) else None
