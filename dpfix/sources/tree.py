"""Walking a folder for scripts and notebooks."""

import os
from typing import NamedTuple

from dpfix.sources.paths import holds
from dpfix.sources.patterns import gitignore, inherited, is_ignored

NEVER_SOURCE = frozenset({"__pycache__", "__pypackages__", "node_modules", "site-packages"})
_OUTPUT_UNLESS_PACKAGE = frozenset({"build", "_build", "dist", "venv"})
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


class Tree(NamedTuple):
    files: list[str]
    links: list[str]
    """Symbolic links to sources or packages. They are not followed."""
    unreadable: list[tuple[str, OSError]]


def walk(root: str) -> Tree:
    """The sources under `root`, but for ignored files, environments and build folders."""
    tree = Tree([], [], [])
    pending = [(root, inherited(root), False)]
    while pending:
        folder, layers, in_package = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            tree.unreadable.append((folder, error))
            continue
        is_package = "__init__.py" in entries
        if folder != root and (
            not ENVIRONMENT_MARKERS.isdisjoint(entries)
            or (os.path.basename(folder) in _OUTPUT_UNLESS_PACKAGE and not is_package | in_package)
        ):
            continue
        if ".gitignore" in entries:
            layers += gitignore(folder, root)
        for name, entry in entries.items():
            is_source = name.lower().endswith((".py", ".ipynb"))
            if name.startswith("."):
                continue
            if entry.is_symlink():
                leads_to_code = is_source or holds(entry.path, "__init__.py")
                if leads_to_code and not is_ignored(entry.path, layers):
                    tree.links.append(entry.path)
            elif entry.is_dir():
                if name not in NEVER_SOURCE and not is_ignored(entry.path + os.sep, layers):
                    pending.append((entry.path, layers, is_package))
            elif is_source and entry.is_file() and not is_ignored(entry.path, layers):
                tree.files.append(entry.path)
    return tree
