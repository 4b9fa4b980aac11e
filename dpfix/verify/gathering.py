"""Whether what DataParallel gathers is what one device gives for the whole batch."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor

from dpfix.report.error_table import OUTPUT_DIMENSION
from dpfix.verify.compare import difference
from dpfix.verify.objects import CONTAINERS, has_own_state, walk
from dpfix.verify.results import Failure, Site

RULE = "ungatherable-output"


def ungatherable(output: Any, site: Site | None) -> Iterator[Failure]:
    """The parts of one replica's output that `gather` would refuse or mangle."""
    for slot in walk([("output", output)]):
        *way, value = slot.chain
        if not all(isinstance(each, dict | list | tuple) for each in way) or value is None:
            continue
        if isinstance(value, Tensor) and not value.is_cuda:
            what = "a tensor on the host"
        elif isinstance(value, (Tensor, *CONTAINERS)):
            continue
        else:
            what = "an object" if has_own_state(value) else "a value"
            what += f" of type {type(value).__name__}"
        message = f"`{slot.path}` is {what}, and DataParallel gathers only tensors on a GPU"
        yield Failure(message, site, RULE, slot.path)


def uneven(
    shares: list[dict[str, Any]], whole: dict[str, Any], dim: int, site: Site | None
) -> Failure | None:
    """The first tensor whose shapes on the replicas cannot be joined. All outputs are flat."""
    for name, one in shares[0].items():
        two, full = shares[-1].get(name), whole.get(name)
        if not (isinstance(one, Tensor) and isinstance(two, Tensor)):
            continue
        sizes = list(zip(one.shape, two.shape, strict=False))
        is_alike = one.dim() == two.dim() and -one.dim() <= dim < one.dim()
        others = [i for i, (a, b) in enumerate(sizes) if a != b and i != dim % one.dim()]
        if one.dim() == two.dim() and not others:
            continue
        shapes = f"{tuple(one.shape)} from one replica and {tuple(two.shape)} from the other"
        message, path = f"{name} comes back with shape {shapes}", name.strip("`")
        if is_alike and isinstance(full, Tensor) and full.dim() == one.dim():
            is_alike = full.size(dim) == one.size(dim) + two.size(dim)
        if not is_alike:
            message += f": DataParallel joins along dimension {dim}, which is not its batch"
            return Failure(message, site, RULE, path, remedy=OUTPUT_DIMENSION.remedy)
        message += f": dimension {others[0]} depends on the share, so DataParallel cannot join them"
        return Failure(message, site, "shard-length", path)
    return None


def compared(
    whole: dict[str, Any], gathered: dict[str, Any], dim: int, site: Site | None, has_values: bool
) -> tuple[list[Failure], list[str]]:
    """The failures, and the notes. Both outputs are flat. Without `has_values`, shapes count."""
    failures, notes, same = [], [], dict[str, Any]()
    for name in {**whole, **gathered}:
        one, two = whole.get(name), gathered.get(name)
        if not (isinstance(one, Tensor) and isinstance(two, Tensor)):
            if type(one) is not type(two):
                message = f"{name} is of type {type(two).__name__}, not {type(one).__name__}"
                failures.append(Failure(f"after gathering, {message}", site, RULE, name.strip("`")))
        elif one.shape == two.shape:
            same[name] = one
        elif one.numel() == 1 and two.numel() == 2:
            notes.append(f"{name} comes back once for each GPU: reduce it, as with `.mean()`")
        else:
            message = (
                f"{name} comes back with shape {tuple(two.shape)}, not {tuple(one.shape)}: "
                f"DataParallel cuts and joins along dimension {dim}, which is not its batch"
            )
            remedy = OUTPUT_DIMENSION.remedy
            failures.append(Failure(message, site, RULE, name.strip("`"), remedy=remedy))
    actual = {name: gathered[name] for name in same}
    if has_values and not failures and (how := difference(same, actual, is_loose=True)):
        message = (
            f"compared with the whole batch on one device, {how}. DataParallel cuts each input "
            f"tensor along dimension {dim}, and gives every replica all of any other list"
        )
        failures.append(Failure(message, site, "batch-split"))
    return failures, notes
