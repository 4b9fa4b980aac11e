"""Which of the caller's arguments DataParallel cuts wrongly.

Other ways to halve the arguments are tried, until one gives what the whole batch does.
"""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from dpfix.report.error_table import BATCH_DIMENSION, SHARED_INPUT, UNSPLIT_LIST, Cause
from dpfix.verify.compare import difference
from dpfix.verify.objects import tensors_in
from dpfix.verify.replicas import Call
from dpfix.verify.results import Failure
from dpfix.verify.sites import class_site
from dpfix.verify.trial import Trial

RULE = "batch-split"
_MOST_TRIES = 16
_Cut = int | Literal["items", "whole"]
"""Along a dimension, between the items of a list, or not at all."""
_Plan = dict[str, _Cut]
_Flat = dict[str, Any]


class _Whole(NamedTuple):
    output: _Flat
    has_values: bool


def small_batch(trial: Trial) -> Failure | None:
    """Keywords that are no tensors go to every GPU, even to one for which no sample is left."""
    if not (trial.call.args and trial.call.kwargs):
        return None
    with suppress(Exception):
        if not all(chunk.args for chunk in trial.chunks()):
            keyword = next(iter(trial.call.kwargs))
            message = (
                f"the batch is smaller than the number of GPUs, and `{keyword}` "
                "is passed by keyword, so a replica is called without its positional arguments"
            )
            return Failure(message, class_site(*nn.Module.modules(trial.model)), "small-batch")
    return None


def miscut(trial: Trial, symptom: str = "", *, is_dim_right: bool = False) -> Failure | None:
    """Without a `symptom`, nothing has failed yet, and only equal values are evidence."""
    dim, parts = trial.wrapper.dim, dict(_parts(_arguments(trial)))
    first = next(tensors_in(trial.call), None)
    if first is not None and -first.dim() <= dim < first.dim() and first.size(dim) == 1:
        return None  # One sample, which no cut would help.
    if not (result := trial.in_eval_mode(trial.call)):
        return None
    whole = _Whole(result[0], not result[1])
    if not (symptom or whole.has_values) or (first is not None and _is_right(trial, {}, whole)):
        return None
    for plan in islice(_plans(parts, dim), _MOST_TRIES):
        if is_dim_right and any(isinstance(cut, int) for cut in plan.values()):
            continue
        if _is_right(trial, plan, whole):
            blamed = [_described(path, cut, parts[path], dim) for path, cut in plan.items()]
            effect = symptom or "the shares do not give what the whole batch does"
            message = "; ".join([*(text for text, _ in blamed[:3]), effect])
            remedy = "; ".join(dict.fromkeys(cause.remedy for _, cause in blamed))
            return Failure(
                message, class_site(*nn.Module.modules(trial.model)), RULE, remedy=remedy
            )
    return None


def is_suspect(trial: Trial) -> bool:
    """Whether a wrong cut could go unnoticed: there is a list, or a layer with another layout."""
    layouts = (vars(each).get("batch_first") for each in nn.Module.modules(trial.model))
    is_other = (trial.wrapper.dim != 0) in layouts
    return is_other or any(not isinstance(v, Tensor) for _, v in _parts(_arguments(trial)))


def _described(path: str, cut: _Cut, value: Any, dim: int) -> tuple[str, Cause]:
    if cut == "items":
        has_tensors = any(True for _ in tensors_in(value))
        how = "a piece of each tensor in it" if has_tensors else f"all {len(value)} items"
        what = f"`{path}` is a {type(value).__name__} with an item for each sample"
        return f"{what}, which DataParallel does not split: every replica gets {how}", UNSPLIT_LIST
    what = f"`{path}`, of shape {tuple(value.shape)},"
    cuts = f"but DataParallel cuts it along dimension {dim}"
    if cut == "whole":
        return f"{what} is meant for all samples, {cuts}", SHARED_INPUT
    return f"{what} has its batch in dimension {cut}, {cuts}", BATCH_DIMENSION


def _arguments(trial: Trial) -> dict[str, Any]:
    """By the names that forward has for them, the positional ones first."""
    names: list[str] = []
    with suppress(TypeError, ValueError):
        known = inspect.signature(trial.model.forward).parameters.values()
        names = [each.name for each in known if each.kind <= each.POSITIONAL_OR_KEYWORD]
    args, kwargs = trial.call
    names += [f"args[{index}]" for index in range(len(names), len(args))]
    return {**dict(zip(names, args, strict=False)), **kwargs}


def _items(path: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict | list | tuple):
        return {}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {f"{path}[{key!r}]": item for key, item in pairs}


def _parts(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The tensors and lists that could hold a batch, each list before what is in it."""
    for path, value in values.items():
        if isinstance(value, Tensor) or (type(value) in (list, tuple) and len(value) > 1):
            yield path, value
        yield from _parts(_items(path, value))


def _plans(parts: dict[str, Any], dim: int) -> Iterator[_Plan]:
    """For each size that the batch may have, the cuts that differ from DataParallel's."""
    shapes = (v.shape if isinstance(v, Tensor) else (len(v),) for v in parts.values())
    sizes = dict.fromkeys(size for shape in shapes for size in shape[:3] if size > 1)
    for size, has_lists in product(sizes, (True, False)):
        options: dict[str, list[_Cut]] = {}
        for path, value in parts.items():
            if any(path.startswith(f"{p}[") for p in options):
                continue
            if isinstance(value, Tensor):
                dims = [index for index, each in enumerate(value.shape) if each == size]
                options[path] = [*sorted(dims, key=lambda index: index != dim)] or ["whole"]
            elif has_lists and len(value) == size:
                options[path] = ["items"]
        if has_lists and ["items"] not in options.values():
            continue
        for cuts in islice(product(*options.values()), _MOST_TRIES // 4):
            plan = {path: cut for path, cut in zip(options, cuts, strict=True) if cut != dim}
            if plan and set(cuts) != {"whole"}:
                yield plan


def _half(path: str, value: Any, plan: _Plan, dim: int, index: int) -> Any:
    cut = plan.get(path, dim)
    if cut == "whole":
        return value
    if cut == "items":
        middle = (len(value) + 1) // 2
        return value[middle:] if index else value[:middle]
    if isinstance(value, Tensor):
        return value.chunk(2, cut)[index]
    items = [_half(*item, plan, dim, index) for item in _items(path, value).items()]
    if not items:
        return value
    if isinstance(value, dict):
        return type(value)(zip(value, items, strict=True))
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)


def _is_right(trial: Trial, plan: _Plan, whole: _Whole) -> bool:
    count, dim, halves = len(trial.call.args), trial.wrapper.dim, []
    for index in range(2):
        try:
            values = [_half(*each, plan, dim, index) for each in _arguments(trial).items()]
            keywords = dict(zip(trial.call.kwargs, values[count:], strict=True))
        except Exception:  # A tensor has no such dimension, or no second half.
            return False
        if not (result := trial.in_eval_mode(Call(tuple(values[:count]), keywords))):
            return False
        halves.append(result[0])
    tensors = {name: each for name, each in whole.output.items() if isinstance(each, Tensor)}
    if plan and all(each.numel() == 1 for each in tensors.values()) and not difference(*halves):
        return False  # Equal losses have the right mean under any cut that changes nothing.
    return all(
        any(
            each.shape == one.shape
            and not (whole.has_values and difference({name: one}, {name: each}, is_loose=True))
            for each in _joined(halves[0].get(name), halves[1].get(name))
        )
        for name, one in tensors.items()
    )


def _joined(first: Any, second: Any) -> Iterator[Tensor]:
    """What two halves may add up to: joined along any dimension, or reduced like a loss."""
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        if first.numel() == second.numel() == 1:
            yield from (first + second, (first + second) / 2)
        for dim in range(first.dim()):
            with suppress(RuntimeError):
                yield torch.cat([first, second], dim)
