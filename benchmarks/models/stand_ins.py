"""Importing from a zoo whose dependencies are not installed."""

import abc
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from torch import nn

# Zoos try these and have a way to do without, which a stand-in would keep them from taking.
_OPTIONAL = ("apex", "cPickle", "cupy", "flash_attn", "fused_layer_norm_cuda", "triton", "xformers")
# No model needs these, so it must not matter whether they are installed.
_UNUSED = ("huggingface_hub", "matplotlib", "pandas", "sklearn", "torchvision", "transformers")


def install(folders: list[Path]) -> None:
    """From now on, whatever the code in `folders` imports in vain is a stand-in."""
    sys.meta_path.append(_Finder(folders))
    for name in _UNUSED:
        if not any((folder / name).is_dir() for folder in folders):
            provide(name)
    vars(np).update(complex=complex, float=float, int=int)  # NumPy 1.24 removed these.


def load(path: str) -> Any:
    """Import by dotted name. An `__init__.py` on the way that cannot run here is left out."""
    *packages, module, name = path.split(".")
    for end in range(len(packages)):
        package = ".".join(packages[: end + 1])
        try:
            importlib.import_module(package)
        except Exception:
            skip_init(package)
    return getattr(importlib.import_module(".".join([*packages, module])), name)


def skip_init(package: str) -> ModuleType:
    """Make a package's files importable without running its `__init__.py`."""
    if package not in sys.modules:
        spec = importlib.util.find_spec(package)
        if spec is None:
            raise ModuleNotFoundError(f"No module named {package!r}")
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return sys.modules[package]


def provide(name: str, **members: Any) -> None:
    """Put a stand-in in place of a module, with those of its members that have to work."""
    if name not in sys.modules:
        sys.modules[name] = importlib.util.module_from_spec(_Finder([]).spec(name))
    vars(sys.modules[name]).update(members)


def _is_decorating(args: tuple[Any, ...]) -> bool:
    return len(args) == 1 and isinstance(args[0], type | FunctionType)


class _AnyClass(abc.ABCMeta):
    def __getattr__(cls, name: str) -> type:
        if name.startswith("_") or cls.__module__ != __name__:
            raise AttributeError(name)
        return _any_class(name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls.__module__ == __name__ and _is_decorating(args):
            return args[0]
        return super().__call__(*args, **kwargs)

    def __getitem__(cls, key: object) -> type:
        return cls

    def __iter__(cls) -> Iterator[Any]:
        return iter(())


class _Anything(metaclass=_AnyClass):
    """Serves as a base class, a decorator, a type in annotations, and a high version number."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if isinstance(self, nn.Module):
            super().__init__()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, nn.Module):
            return nn.Module.__call__(self, *args, **kwargs)
        return args[0] if _is_decorating(args[:1]) else self

    def __getitem__(self, key: object) -> int:
        if type(self).__module__ != __name__ or (isinstance(key, int) and key > 3):
            raise IndexError(key)
        return 99


def _any_class(name: str) -> type:
    return _AnyClass(name, (_Anything,), {"__module__": __name__})


class _AnyPackage(ModuleType):
    __version__ = "99.0.0"
    __all__ = ()

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _any_class(name))


class _Finder:
    """The last on `sys.meta_path`, so it is asked only for what is absent."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        parent, dot, _ = name.rpartition(".")
        if dot:
            return self.spec(name) if isinstance(sys.modules.get(parent), _AnyPackage) else None
        frame = sys._getframe(1)
        while "importlib" in frame.f_code.co_filename and frame.f_back:
            frame = frame.f_back
        is_from_zoo = any(map(Path(frame.f_code.co_filename).is_relative_to, self.folders))
        return self.spec(name) if is_from_zoo and name not in _OPTIONAL else None

    def spec(self, name: str) -> ModuleSpec:
        return ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _AnyPackage(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass
