"""Lets a process run rewritten sources while the user's files stay as they are."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from typing import Any
from unittest.mock import patch

from dpfix.verify.shadows import Shadows


@contextmanager
def substituted(sources: Mapping[str, bytes], shadows: Shadows) -> Iterator[None]:
    """`sources` are by resolved path, and may be of files that are not there."""
    get_code, find_spec, open_code = SourceFileLoader.get_code, FileFinder.find_spec, io.open_code
    names = set(map(os.path.basename, sources))

    def source_at(path: Any) -> bytes | None:
        return sources.get(os.path.realpath(path)) if os.path.basename(path) in names else None

    def code_of(loader: SourceFileLoader, name: str) -> Any:
        if (data := source_at(loader.path)) is None:
            return get_code(loader, name)
        return loader.source_to_code(data, loader.path)  # Cached bytecode is of the old text.

    def spec_of(finder: FileFinder, name: str, target: Any = None) -> ModuleSpec | None:
        path = os.path.join(finder.path, name.rpartition(".")[2] + ".py")
        found = find_spec(finder, name, target)
        return found or (None if source_at(path) is None else spec_from_file_location(name, path))

    def open_script(path: str) -> Any:
        return open_code(path) if (data := source_at(path)) is None else io.BytesIO(data)

    # Tracebacks, TorchScript and pytest read the text for themselves.
    for path, data in sources.items():
        shadows.stand_in(path, data)
    with (
        patch.object(SourceFileLoader, "get_code", code_of),
        patch.object(FileFinder, "find_spec", spec_of),
        patch.object(io, "open_code", open_script),
    ):
        yield
