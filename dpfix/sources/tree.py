"""Walking a folder for scripts and notebooks."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from dpfix.sources.paths import ancestors, beneath, holds, repository
from dpfix.sources.patterns import Patterns, gitignore, is_ignored

if TYPE_CHECKING:
    from subprocess import CompletedProcess

NEVER_SOURCE = frozenset({"__pycache__", "__pypackages__", "node_modules", "site-packages"})
_OUTPUT_UNLESS_PACKAGE = frozenset({"build", "_build", "dist", "venv"})
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
# A hook has these set for its own repository, which need not be the one that is asked about.
_GIT_LOCATIONS = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})

Listing = frozenset[str] | str
"""The paths that git ignores in a repository, or why it does not say."""


class Tree(NamedTuple):
    files: list[str]
    links: list[str]
    """Symbolic links to sources or packages. They are not followed."""
    unreadable: list[tuple[str, OSError]]
    unlisted: dict[str, str]
    """By repository, why patterns alone had to decide what is skipped in it."""


class _Ignored(NamedTuple):
    """What holds in one folder."""

    top: str = ""
    listing: Listing = ""
    layers: tuple[Patterns, ...] = ()
    """Read only where git gives no list."""


def _git(top: str, arguments: str, given: bytes = b"") -> "CompletedProcess[bytes]":
    import subprocess

    # The file monitor is a program that the repository's own configuration names.
    command = ["git", "-c", "core.fsmonitor=", *arguments.split()]
    env = {name: value for name, value in os.environ.items() if name not in _GIT_LOCATIONS}
    return subprocess.run(command, cwd=top, env=env, input=given, capture_output=True)


def would_be_ignored(path: str, root: str) -> bool:
    """Whether git would ignore a file of a project. It need not exist yet."""
    folder = os.path.dirname(path)
    if repository(folder):
        with suppress(OSError):
            status = _git(folder, "check-ignore -z --stdin", os.fsencode(path)).returncode
            if status in (0, 1):  # Any other is git's refusal.
                return status == 0
    above = [each for each in ancestors(folder) if each == root or beneath(each, root)][::-1]
    layers = [layer for each in above for layer in gitignore(each, "")]
    return any(is_ignored(each, layers) for each in [*(f + os.sep for f in above), path])


def ask_git(top: str) -> Listing:
    """It is asked what to skip, not what to take: so a name that it spells otherwise is kept."""
    try:
        done = _git(top, "ls-files -z --others --ignored --exclude-standard --directory")
    except OSError as error:
        return f"cannot run git: {error.strerror}"
    if done.returncode:
        return done.stderr.decode(errors="replace").partition("\n")[0] or "git failed"
    names = filter(None, os.fsdecode(done.stdout).split("\0"))
    return frozenset(os.path.normpath(os.path.join(top, name)) for name in names)


def walk(root: str, ask: Callable[[str], Listing]) -> Tree:
    """The sources under `root`, but for ignored files, environments and build folders."""
    top = repository(root)
    listing, limit = ask(top) if top else "", top or os.getcwd()
    above = [each for each in ancestors(root) if each == limit or beneath(each, limit)][:0:-1]

    def by_patterns(why: str, wanted: str) -> Tree:
        layers = tuple(layer for folder in above for layer in gitignore(folder, wanted))
        return _walk(root, _Ignored(top or "", why, layers), ask)

    if isinstance(listing, str):
        tree = by_patterns(listing, "")
    elif listing.isdisjoint(ancestors(root)):
        tree = _walk(root, _Ignored(top or "", listing), ask)
    else:
        tree = Tree([], [], [], {})
    # A folder that was asked for is walked even where a pattern covers all of it.
    if tree.files or not above:
        return tree
    return by_patterns(listing if isinstance(listing, str) else "", root)


def _walk(root: str, start: _Ignored, ask: Callable[[str], Listing]) -> Tree:
    def skips(path: str, end: str = "") -> bool:
        if not isinstance(ignored.listing, str):
            return path in ignored.listing
        if (verdict := is_ignored(path + end, ignored.layers)) and ignored.listing:
            tree.unlisted[ignored.top] = ignored.listing
        return verdict

    tree = Tree([], [], [], {})
    pending = [(root, start, False)]
    while pending:
        folder, ignored, in_package = pending.pop()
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
        if ".git" in entries:  # A submodule or nested repository has only its own patterns.
            ignored = _Ignored(folder, ask(folder))
        if isinstance(ignored.listing, str) and (".gitignore" in entries or ".git" in entries):
            ignored = ignored._replace(layers=ignored.layers + gitignore(folder, ""))
        for name, entry in entries.items():
            is_source = name.lower().endswith((".py", ".ipynb"))
            if name.startswith("."):
                continue
            if entry.is_symlink():
                leads_to_code = is_source or holds(entry.path, "__init__.py")
                if leads_to_code and not skips(entry.path):
                    tree.links.append(entry.path)
            elif entry.is_dir():
                if name not in NEVER_SOURCE and not skips(entry.path, os.sep):
                    pending.append((entry.path, ignored, is_package))
            elif is_source and entry.is_file() and not skips(entry.path):
                tree.files.append(entry.path)
    return tree
