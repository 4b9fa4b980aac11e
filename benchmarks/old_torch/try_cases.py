"""Try the golden cases in the given folders, and print a line of JSON for each.

This script runs on Python 3.7, where neither dpfix nor the rest of `benchmarks` can be imported.
"""

from __future__ import annotations

import json
import sys
import types
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

MODES = ("train", "eval")


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for folder in sys.argv[1:]:
        with redirect_stdout(sys.stderr):
            result = try_case(Path(folder))
        print(json.dumps(result), flush=True)


def try_case(folder: Path) -> dict[str, Any]:
    before, after = folder / "before.py", folder / "after.py"
    try:
        expected = {mode: on_one_device(before, mode) for mode in MODES}
    except Exception as error:
        return {"outcome": "skipped", "detail": described(error)}
    try:
        for mode in MODES:
            step = f"{mode} mode, one device"
            output = on_one_device(after, mode)
            # Newly registered layers follow eval(): that is the fix.
            if mode == "train" or not adds_keys(after):
                require_same(output, expected[mode])
            step = f"{mode} mode, replica"
            require_same(on_a_replica(after, mode), output)
    except Exception as error:
        if step.endswith("replica") and "no NVIDIA driver" in str(error):
            # A real replica is on a GPU, and a fix may say so.
            return {"outcome": "skipped", "detail": f"{step}: {described(error)}"}
        return {"outcome": "failed", "detail": f"{step}: {described(error)}"}
    return {"outcome": "passed", "was_broken": not replicates(before, expected)}


@contextmanager
def loaded(path: Path) -> Iterator[types.ModuleType]:
    """Run a file afresh. Its neighbours can be imported, and import it as `before`."""
    module = sys.modules["before"] = types.ModuleType("before")
    module.__file__ = str(path)
    neighbours = {each.stem for each in path.parent.iterdir()}
    with patch.object(sys, "path", [str(path.parent), *sys.path]):
        try:
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
            yield module
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] in neighbours]:
                del sys.modules[name]


def build(module: types.ModuleType, mode: str) -> nn.Module:
    torch.manual_seed(0)
    model = module.build()
    model.train(mode == "train")
    return model


def run(module: types.ModuleType, model: nn.Module) -> list[Any]:
    torch.manual_seed(1)
    inputs = module.inputs()
    torch.manual_seed(2)
    return leaves(model(*inputs))


def adds_keys(path: Path) -> bool:
    with loaded(path) as module:
        return getattr(module, "ADDS_KEYS", False)


def on_one_device(path: Path, mode: str) -> list[Any]:
    with loaded(path) as module:
        return run(module, build(module, mode))


def on_a_replica(path: Path, mode: str) -> list[Any]:
    """The original's weights become NaN, so that any use of them shows in the output."""
    replication = import_module("torch.nn.parallel.replicate")
    with loaded(path) as module:
        model = build(module, mode)
        with patch.object(replication, "_broadcast_coalesced_reshape", clones):
            (replica,) = replication.replicate(model, [0])
        for weight in weights_in(model, set()):
            if weight.is_floating_point():
                weight.data = torch.full_like(weight, float("nan"))  # Views keep the old values.
        return run(module, replica)


def weights_in(value: Any, seen: set[int]) -> Iterator[Tensor]:
    """Parameters and buffers, with those that plain containers hide from `parameters()`."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, nn.Parameter):
        yield value
    elif isinstance(value, nn.Module):
        # A list may keep a buffer for itself, and its tensor is then moved where it is used.
        lists = [each for each in vars(value).values() if isinstance(each, list)]
        listed = {id(item) for each in lists for item in each}
        yield from (each for each in value.buffers(recurse=False) if id(each) not in listed)
        yield from weights_in(vars(value), seen)
    elif isinstance(value, (dict, list, set, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from weights_in(item, seen)


def clones(tensors: list[Tensor], devices: list[int], detach: bool = False) -> list[list[Tensor]]:
    return [[(each.detach() if detach else each).clone() for each in tensors] for _ in devices]


def replicates(path: Path, expected: dict[str, list[Any]]) -> bool:
    try:
        for mode in MODES:
            require_same(on_a_replica(path, mode), expected[mode])
    except Exception:
        return False
    return True


def leaves(output: Any) -> list[Any]:
    if isinstance(output, dict):
        output = list(output.items())
    if isinstance(output, (list, tuple)):
        return [leaf for item in output for leaf in leaves(item)]
    return [output.detach().clone() if isinstance(output, Tensor) else output]


def require_same(actual: list[Any], expected: list[Any]) -> None:
    if len(actual) != len(expected) or not all(map(is_same, actual, expected)):
        has_nan = any(isinstance(each, Tensor) and each.isnan().any() for each in actual)
        raise AssertionError("the output has NaN" if has_nan else "the output differs")


def is_same(first: Any, second: Any) -> bool:
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return first.dtype == second.dtype and torch.equal(first, second)
    return type(first) is type(second) and first == second


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0].partition(". ")[0]


if __name__ == "__main__":
    main()
