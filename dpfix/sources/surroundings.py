"""Which folder the analysis consults for a file, so that it gets the same findings alone."""

import os

from dpfix.sources.paths import ancestors, holds

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


def surrounding_tree(folder: str) -> str | None:
    """The project or topmost package around the files in `folder`; None for loose scripts."""
    package = _topmost_package(folder)
    if package and holds(package, *_PROJECT_MARKERS):
        return package
    home = os.path.dirname(package) if package else folder
    if holds(home, *_PROJECT_MARKERS):
        return home
    above, name = os.path.split(home)
    return above if name == "src" and holds(above, *_PROJECT_MARKERS) else package


def _topmost_package(folder: str) -> str | None:
    """Folders without `__init__.py` on the way up are taken as part of a package above them."""
    package = None
    for above in ancestors(folder):
        if holds(above, "__init__.py"):
            package = above
        elif not os.path.basename(above).isidentifier():
            break
        if holds(above, *_PROJECT_MARKERS):
            break
    return package
