"""Running one model, on the CPU or on simulated GPUs, in a process of its own."""

import multiprocessing
import os
import random
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import CO_OPTIMIZED
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from benchmarks.models import stand_ins
from benchmarks.models.recipe import Recipe
from benchmarks.models.recipes import ZOOS
from benchmarks.models.wrappers import tensors
from dpfix.verify import check_replicas, two_devices
from dpfix.verify.simulation import SimulatedDevices

VARIABLE = "BENCHMARK_MODEL"
"""Names a `Model` to `target.py`."""
_SECONDS = 600
_Result = TypeVar("_Result")

LAYOUT = "Each replica is right, but "
"""Marks a model that only fails since an input or an output does not have its batch first."""
_ABOUT_THE_LAYOUT = ("batch-split", "ungatherable-output", "shard-length")


class NoResult(Exception):
    """The model could not be built or called, or `check_replicas` gave no verdict."""


@dataclass(frozen=True)
class Model:
    zoo: str
    name: str
    folders: list[Path]
    """The copy of its zoo, and then those of the zoos that it imports."""
    packages: Path


@dataclass(frozen=True)
class CpuRun:
    outputs: list[np.ndarray]
    """In train mode and then in eval mode."""
    keys: dict[str, set[str]]
    """The checkpoint's keys, each with the attributes on its path, as `Class.name`."""
    lines: dict[str, set[int]]
    """By file of the zoo, the lines of the functions that were called."""


def on_cpu(model: Model) -> CpuRun:
    return _in_subprocess(_on_cpu, model)


def on_replicas(model: Model) -> str | None:
    """The first failure on two simulated GPUs, if there is one."""
    return _in_subprocess(_on_replicas, model)


def _in_subprocess(run: Callable[[Recipe, Path], _Result], model: Model) -> _Result:
    # Forked from a server that has imported torch, and nothing of any zoo.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "torch._dynamo"])
    with ProcessPoolExecutor(1, context) as pool:
        try:
            return pool.submit(_start, run, model).result()
        except BrokenProcessPool:
            raise NoResult(f"its process died, or took over {_SECONDS} s") from None


def _start(run: Callable[[Recipe, Path], _Result], model: Model) -> _Result:
    signal.alarm(_SECONDS)
    folder = model.folders[0]
    os.chdir(folder)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    try:
        return run(prepare(model), folder)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = [frames[-1], *(f for f in frames if Path(f.filename).is_relative_to(folder))][-1]
        text = f"{Path(frame.filename).name}:{frame.lineno}: {type(error).__name__}: {error}"
        raise NoResult(text.partition("\n")[0]) from None


def prepare(model: Model) -> Recipe:
    """Make this process ready to build a model."""
    sys.addaudithook(_refuse_network)
    torch.set_num_threads(1)
    sys.path[:0] = map(str, [*model.folders, model.packages])
    zoo = ZOOS[model.zoo]
    if zoo.uses_stand_ins:
        stand_ins.install(model.folders)
    return zoo.recipes[model.name]


def _refuse_network(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("a recipe must use random weights, and download nothing")


def _on_cpu(recipe: Recipe, folder: Path) -> CpuRun:
    build(recipe)  # A first import runs code that is not the model's, and may draw numbers.
    outputs = []
    with _called_functions() as functions:
        for is_training in (True, False):
            model = build(recipe).train(is_training)
            args, kwargs = inputs(recipe)
            outputs += [each.detach().numpy() for each in tensors(model(*args, **kwargs))]
    if not outputs or any(np.isnan(output).any() for output in outputs):
        raise ValueError("the model returns no tensor, or NaN, so there is nothing to compare")
    keys = {key: _attributes(model, key) for key in model.state_dict()}
    return CpuRun(outputs, keys, _lines(functions, folder))


def _on_replicas(recipe: Recipe, folder: Path) -> str | None:
    with two_devices(SimulatedDevices()):
        build(recipe)
        model = build(recipe)
        args, kwargs = inputs(recipe)
        report = check_replicas(model, *args, **kwargs)
    if not report.passed:
        others = [each for each in report.failures if each.rule not in _ABOUT_THE_LAYOUT]
        return LAYOUT * (not others) + next((others or report.failures)[0].lines())
    for check in report.checks:
        if check.skipped:
            raise ValueError(f"`{check.name}` was not checked: {check.skipped}")
    return None


def _seed(value: int) -> None:
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(value)


def build(recipe: Recipe) -> nn.Module:
    _seed(0)
    return recipe.build()


def inputs(recipe: Recipe) -> tuple[tuple[Any, ...], dict[str, Any]]:
    _seed(1)
    inputs = recipe.inputs()
    return ((), inputs) if isinstance(inputs, dict) else (inputs, {})


def _attributes(model: nn.Module, key: str) -> set[str]:
    attributes = set()
    owner: object = model
    for name in key.split("."):
        stem = re.sub(r"_\d+$", "", name)  # The elements of `layers` may be `layers_0` and so on.
        attributes |= {f"{c.__name__}.{each}" for c in type(owner).__mro__ for each in (name, stem)}
        owner = getattr(owner, name, None)
    return attributes


@contextmanager
def _called_functions() -> Iterator[set[tuple[str, CodeType]]]:
    """With each its file, since code objects that differ only in that are equal."""
    functions: set[tuple[str, CodeType]] = set()
    sys.settrace(lambda frame, *_: functions.add((frame.f_code.co_filename, frame.f_code)))
    try:
        yield functions
    finally:
        sys.settrace(None)


def _lines(functions: set[tuple[str, CodeType]], folder: Path) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for name, code in functions:
        is_function = code.co_flags & CO_OPTIMIZED
        if is_function and Path(name).is_relative_to(folder):
            path = Path(name).relative_to(folder).as_posix()
            lines.setdefault(path, set()).update(line for *_, line in code.co_lines() if line)
    return lines
