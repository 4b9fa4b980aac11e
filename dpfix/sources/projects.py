"""A file's project, and all the code in it that may call the file."""

import os
from collections.abc import Iterator, Sequence

from dpfix.sources.paths import ancestors, beneath, holds
from dpfix.sources.tree import ENVIRONMENT_MARKERS, NEVER_SOURCE

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")
_TOOL_FOLDERS = frozenset({".git", ".hg", ".ipynb_checkpoints", ".eggs", ".mypy_cache"})


def project_of(folder: str, given: Sequence[str] = ()) -> str:
    """The root of the project that the files in a folder belong to.

    `given` are the folders on the command line, which are projects if nothing else says.
    """
    above: list[str] = []
    for each in ancestors(folder):
        if os.path.basename(each) in NEVER_SOURCE:
            return above[-1] if above else each  # An installed package is a project of its own.
        above.append(each)
    repositories = [each for each in above if holds(each, ".git")]
    # A submodule's `.git` is a file, and its callers are in the repository around it.
    whole = [each for each in repositories if os.path.isdir(os.path.join(each, ".git"))]
    marked = whole or repositories[::-1] or [each for each in above if holds(each, *_MARKERS)]
    chosen = [each for each in (os.getcwd(), *given) if each in above and not _is_wide(each)]
    packages = [each for each in above if holds(each, "__init__.py")]
    holder = os.path.dirname(packages[-1]) if packages else folder
    return next(iter(marked), None) or min(chosen or [holder], key=len)


def _is_wide(folder: str) -> bool:
    return folder in (os.path.expanduser("~"), os.path.dirname(folder))


def callers_in(root: str) -> Iterator[str]:
    """Every script and notebook of a project, also those that are ignored, hidden or linked."""
    for folder, folders, files in os.walk(root):
        if folder != root and not ENVIRONMENT_MARKERS.isdisjoint([*folders, *files]):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in NEVER_SOURCE | _TOOL_FOLDERS]
        if _is_wide(folder):
            folders[:] = [
                name for name in folders if holds(os.path.join(folder, name), "__init__.py")
            ]
        for name in (name for name in files if name.lower().endswith((".py", ".ipynb"))):
            path = os.path.join(folder, name)
            if not (os.path.islink(path) and beneath(os.path.realpath(path), root)):
                yield path
