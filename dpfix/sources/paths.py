"""Questions about absolute, resolved paths. They are strings, which large trees need for speed."""

import os
from collections.abc import Iterable, Iterator


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return
        folder = parent


def beneath(path: str, folder: str) -> str | None:
    """`path` relative to `folder`, with forward slashes, or None if it is not inside."""
    prefix = folder if folder.endswith(os.sep) else folder + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def shown(path: str, cwd: str) -> str:
    """The path as reports spell it: relative to the working directory when beneath it."""
    return "." if path == cwd else beneath(path, cwd) or path


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def holds(folder: str, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def repository(folder: str) -> str | None:
    return next((above for above in ancestors(folder) if holds(above, ".git")), None)


def common_folder(paths: Iterable[str]) -> str:
    """The deepest folder that holds all the paths, or else the working directory."""
    try:
        common = os.path.commonpath([os.path.realpath(path) for path in paths])
    except ValueError:  # No paths, or several drives.
        return os.getcwd()
    return common if os.path.isdir(common) else os.path.dirname(common)
