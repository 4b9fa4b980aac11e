"""From the command's arguments to a model and its inputs."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify
from dpfix.verify.sites import located

_DTYPE_NAMES = "float32, float16, int64 or bool"


def load_model(target: str) -> Any:
    """Load a model, or call the class or function that makes one."""
    found = _load(target)
    if isinstance(found, nn.Module) or not callable(found):
        return found
    with _user_code(f"calling {target}"):
        return found()


def load_inputs(target: str) -> Call:
    """A tuple or list holds the arguments, a dict the keyword arguments, anything else is one."""
    found = _load(target)
    if callable(found):
        with _user_code(f"calling {target}"):
            found = found()
    if isinstance(found, Mapping):
        return Call((), dict(found))
    return Call(tuple(found) if type(found) in (tuple, list) else (found,), {})


def random_inputs(shapes: list[str]) -> Call:
    return Call(tuple(map(_random_input, shapes)), {})


def _random_input(shape: str) -> Tensor:
    """A tensor for `4x3x224x224` or `4x16:int64`. Integers are 0 or 1, to suit ids and masks."""
    match = re.fullmatch(r"([1-9]\d*(?:x[1-9]\d*)*)(?::(?:torch\.)?(\w+))?", shape)
    if not match:
        raise CannotVerify(f"--input {shape}: expected a shape such as 4x3x224x224 or 4x16:int64")
    sizes = [int(size) for size in match[1].split("x")]
    dtype = getattr(torch, match[2] or "float32", None)
    if not isinstance(dtype, torch.dtype):
        raise CannotVerify(f"--input {shape}: expected a dtype such as {_DTYPE_NAMES}")
    with _user_code(f"--input {shape}"):
        if dtype.is_floating_point or dtype.is_complex:
            return torch.randn(sizes, dtype=dtype)
        return torch.randint(2, sizes, dtype=dtype)


@contextmanager
def _user_code(doing: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise CannotVerify(f"{doing} failed: {located(error)}") from error


def _load(target: str) -> Any:
    source, _, name = target.rpartition(":")
    if not source or not all(part.isidentifier() for part in name.split(".")):
        raise CannotVerify(f"{target}: expected FILE.py:NAME or package.module:NAME")
    is_file = source.endswith(".py") or Path(source).name != source
    if is_file and not Path(source).is_file():
        raise CannotVerify(f"{source}: no such file")
    _search_first(Path.cwd())
    # A script that parses its arguments on import must not be handed ours.
    arguments, sys.argv = sys.argv, [source]
    try:
        with _user_code(f"importing {source}"):
            module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    finally:
        sys.argv = arguments
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CannotVerify(f"{source} defines no `{name}`") from None


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _import_file(path: Path) -> ModuleType:
    """Import a file once, as part of its package if it is in one, and with its siblings in view."""
    path = path.resolve()
    root = path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    _search_first(root)
    if root != path.parent:
        sys.path.append(str(path.parent))
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        return importlib.import_module(name.removesuffix(".__init__"))
    name = path.stem.replace(".", "_")
    while name in sys.modules or name in sys.stdlib_module_names:
        if getattr(sys.modules.get(name), "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
