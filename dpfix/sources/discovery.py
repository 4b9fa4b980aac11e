"""From the paths on the command line to the files to process."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple

from dpfix.settings import Settings
from dpfix.sources.paths import ancestors, beneath, is_notebook, shown
from dpfix.sources.patterns import Patterns
from dpfix.sources.projects import project_of
from dpfix.sources.tree import ask_git, walk

_ANY_SCRIPT = "\1.py"
"""A name that only a pattern for all the scripts of a folder matches."""


class Exclusion(NamedTuple):
    pattern: str
    base: str
    """The folder that the pattern is relative to."""


ExclusionsAt = Callable[[str], tuple[Exclusion, ...]]
"""Those of the configuration nearest to a folder."""


class Target(NamedTuple):
    name: str
    """As reports spell it."""
    path: str
    """Absolute and resolved. It need not exist when `data` is given."""
    root: str | None = None
    """The folder of its project. Without one it stands alone."""
    data: bytes | None = None
    """The content, where it does not come from `path`."""
    encoding: str | None = None
    """The encoding of `data`, where it overrides a coding line."""
    folder: str = ""
    """The widest named folder that holds it."""
    settings: Settings | None = None
    """Those of its nearest configuration. Without them it has the run's."""

    @property
    def is_notebook(self) -> bool:
        return is_notebook(self.path)


class Selection(NamedTuple):
    targets: list[Target]
    """Sorted by name, with each real file once."""
    skipped_links: Sequence[str] = ()
    unreadable: Sequence[tuple[Target, OSError]] = ()
    unlisted: Sequence[str] = ()
    """Each repository in which something was skipped without git's word, and why."""


def discover(paths: Iterable[str], exclusions_at: ExclusionsAt) -> Selection:
    cwd = os.getcwd()
    walk_once = cache(partial(walk, ask=cache(ask_git)))
    targets: dict[str, Target] = {}
    named: set[str] = set()
    folders: list[str] = []
    links: set[str] = set()
    unreadable: dict[str, OSError] = {}
    unlisted: dict[str, str] = {}
    for given in paths:
        real = os.path.realpath(given)
        if not os.path.isdir(real):
            if real not in named:
                targets[real] = _named_target(given)
            named.add(real)
            continue
        tree = walk_once(real)
        is_excluded = _exclusion_test(exclusions_at, real)
        unlisted |= tree.unlisted
        folders.append(real)
        links.update(link for link in tree.links if not is_excluded(link))
        unreadable.update(item for item in tree.unreadable if not is_excluded(item[0] + os.sep))
        for path in tree.files:
            if path not in targets and not is_excluded(path):
                targets[path] = Target(shown(path, cwd), path)
    root_of = cache(lambda folder: project_of(folder, folders))
    folders.sort(key=len)

    def placed(target: Target) -> Target:
        folder = next((each for each in folders if beneath(target.path, each)), "")
        return target._replace(root=root_of(os.path.dirname(target.path)), folder=folder)

    return Selection(
        sorted(map(placed, targets.values())),
        sorted(shown(link, cwd) for link in links if not _is_covered(link, targets)),
        [(Target(shown(path, cwd), path), error) for path, error in unreadable.items()],
        sorted(f"{shown(top, cwd)}: {why}" for top, why in unlisted.items()),
    )


def in_memory(data: bytes, filename: str | None, encoding: str | None = None) -> Selection:
    """One source that is not read from disk. Without a name it stands alone."""
    target = _named_target(filename or "-")._replace(data=data, encoding=encoding)
    root = project_of(os.path.dirname(target.path)) if filename else None
    return Selection([target._replace(root=root)])


def _named_target(given: str) -> Target:
    """A link keeps its own name in reports."""
    folder, name = os.path.split(given)
    location = os.path.join(os.path.realpath(folder), name)
    return Target(shown(location, os.getcwd()), os.path.realpath(given))


def _is_covered(link: str, targets: dict[str, Target]) -> bool:
    real = os.path.realpath(link)
    return real in targets or os.path.join(real, "__init__.py") in targets


def _is_path(pattern: str) -> bool:
    """A path as the shell completes it, which gitignore syntax cannot express."""
    return pattern.startswith(("./", "../")) or (os.path.isabs(pattern) and os.path.exists(pattern))


def _exclusion_test(exclusions_at: ExclusionsAt, root: str) -> Callable[[str], bool]:
    """A file has the exclusions of its nearest configuration, unless an outer one excludes that."""
    compiled = cache(partial(_layers, root=root))
    known = {root: compiled(exclusions_at(root))}

    def matches(path: str, layers: Sequence[Patterns]) -> bool:
        """What is said of the path counts first, and then what is said of the nearest folder."""
        folders = takewhile(root.__ne__, ancestors(os.path.dirname(path)))
        names = [path, *(folder + os.sep for folder in folders)] if layers else []
        return any(
            next((said for said in map(layer.verdict, names) if said is not None), False)
            for layer in layers
        )

    def is_excluded(path: str) -> bool:
        unknown = list(takewhile(lambda each: each not in known, ancestors(os.path.dirname(path))))
        for folder in reversed(unknown):
            outer = known[os.path.dirname(folder)]
            is_closed = matches(os.path.join(folder, _ANY_SCRIPT), outer)
            known[folder] = outer if is_closed else compiled(exclusions_at(folder))
        return matches(path, known[os.path.dirname(path)])

    return is_excluded


def _layers(exclusions: Sequence[Exclusion], root: str) -> list[Patterns]:
    """For a folder outside a pattern's base, the pattern is relative to that folder."""
    lines: dict[str, list[str]] = {}
    for pattern, base in exclusions:
        if _is_path(pattern):
            base, name = os.path.split(os.path.abspath(os.path.join(base, pattern)))
            base, pattern = os.path.realpath(base), "/" + name
        elif not beneath(root, base) and not beneath(base, root):
            base = root
        lines.setdefault(base, []).append(pattern)
    return [Patterns(patterns, base, root) for base, patterns in lines.items()]
