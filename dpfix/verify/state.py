"""Finding state that forward updates on one device, and that replicas lose or overwrite."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase

from dpfix.verify.compare import difference, is_identical
from dpfix.verify.objects import join
from dpfix.verify.replicas import Replica, Touch
from dpfix.verify.results import Failure, Site
from dpfix.verify.sites import class_site
from dpfix.verify.snapshot import Changes
from dpfix.verify.trial import Outcome, Trial, flatten


def state_failures(
    trial: Trial, single: Outcome, parallel: Outcome, replicas: Sequence[Replica]
) -> Iterator[Failure | str]:
    """Failures, and notes. Expects the model as the replicas left it."""
    (first, second), (kept,) = single.changes, parallel.changes
    accesses: dict[str, list[Touch]] = {}
    for access in replicas[0].accesses:
        accesses.setdefault(access.path, []).append(access)

    def failure(rule: str, path: str, attribute: str, what: str) -> Failure:
        site = _site(accesses.get(attribute, [])) or class_site(*nn.Module.modules(trial.model))
        return Failure(f"`{path}` {what}", site, rule, path)

    from_batch = {path for path in first.keys() & second if _varies(first[path], second[path])}
    overwritten = {
        attribute: path
        for path, (attribute, value) in reversed(kept.items())
        if path in from_batch and _is_from_second(value, second[path][1], replicas)
    }
    for attribute, path in overwritten.items():
        what = "is written by every replica, so it keeps only the last one's part of the batch"
        yield failure("shared-state", path, attribute, what)

    spared = {attribute for attribute, _ in kept.values()} | _idle_counters(trial.model)
    lost = {
        path: (attribute, value)
        for path, (attribute, value) in first.items()
        if attribute not in spared and not _is_scratch(accesses.get(attribute, []))
    }
    saved = nn.Module.state_dict(trial.model, keep_vars=True) if lost else {}
    for attribute in dict.fromkeys(lost[path][0] for path in _missed(trial, lost, from_batch)):
        what = "is updated on the replica, which is thrown away, so the model keeps the old value"
        is_read = any(not access.is_write for access in accesses.get(attribute, []))
        if is_read or attribute in saved or attribute not in accesses:
            yield failure("lost-state", attribute, attribute, what)
        else:
            yield f"`{attribute}` {what}. That matters only if other code reads it"


def _idle_counters(model: nn.Module) -> set[str]:
    """PyTorch's norm layers count batches always, but use the count only without a momentum."""
    return {
        join(path, "num_batches_tracked")
        for path, module in model.named_modules()
        if isinstance(module, _NormBase) and module.momentum is not None
    }


def _missed(trial: Trial, lost: Changes, from_batch: set[str]) -> list[str]:
    """The lost updates that the next call would not simply make again, as it would a cache."""
    if not lost:
        return []
    after_replicas = _next_output(trial)
    trial.start.restore()
    trial.forward(0)
    after_single = _next_output(trial)
    trial.start.restore()
    trial.forward(0)
    _next_output(trial, chunk=0, seed=0)
    twice = trial.start.changes()
    missed = [
        path
        for path, (_, value) in lost.items()
        if path in from_batch or path not in twice or not is_identical(value, twice[path][1])
    ]
    return missed or (list(lost) if difference(after_single, after_replicas) else [])


def _next_output(trial: Trial, chunk: int = 1, seed: int = 1) -> dict[str, Any]:
    try:
        return flatten(trial.forward(chunk, seed))
    except Exception as error:  # A model that carries state may refuse a batch of another size.
        return {"error": type(error).__name__}


def _varies(first: tuple[str, Any], second: tuple[str, Any]) -> bool:
    """Whether a value depends on the data in the batch, not just on its size."""
    one, other = first[1], second[1]
    if isinstance(one, Tensor) and isinstance(other, Tensor):
        return one.shape == other.shape and not is_identical(one, other)
    return isinstance(one, float) and not is_identical(one, other)


def _is_from_second(value: Any, second: Any, replicas: Sequence[Replica]) -> bool:
    if isinstance(value, Tensor) and value.device == replicas[1].device != replicas[0].device:
        return True
    return not isinstance(value, Tensor) and is_identical(value, second)


def _is_scratch(accesses: Sequence[Touch]) -> bool:
    """Whether the call assigns the attribute before it reads it, and then does read it."""
    return bool(accesses) and accesses[0].is_write and not all(a.is_write for a in accesses)


def _site(accesses: Sequence[Touch]) -> Site | None:
    ranked = sorted(accesses, key=lambda access: not access.is_write)
    return next((access.site for access in ranked if access.site), None)
