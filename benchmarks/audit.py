"""What needs no labels: apply dpfix twice to a copy of a project, and inspect what it wrote."""

import hashlib
import re
import shutil
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import CHECK_JSON, Finding, Result, dpfix

CRASH = "crashes"
NO_COMPILE = "results that do not compile"
UNSTABLE = "files that a second run changes"
LOST_COMMENT = "lost comments"
DEFECTS = (CRASH, NO_COMPILE, UNSTABLE, LOST_COMMENT)
REFUSED = "refused, and Python does not compile it either"


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    changed: list[str]
    problems: list[tuple[str, str]]
    """Each is one of `DEFECTS` or `REFUSED`, and where."""
    added_lines: int
    """The lines with a `+` in the diff."""
    repeated: list[str]
    """The files that got a helper which another has too, though they import a neighbour."""


def audit(folder: Path) -> Audit:
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, folder.name), symlinks=True)
        original = _digests(copy)
        check = dpfix(copy, *CHECK_JSON, ".").attempt()
        first = dpfix(copy, "apply", ".").attempt()
        once = _digests(copy)
        changed = _differing(original, once)
        problems = [problem for path in changed for problem in _damage(path, folder, copy)]
        added = {path: _added_lines(folder / path, copy / path) for path in changed}
        repeated = _repeated(added, copy)
        second = dpfix(copy, "apply", ".").attempt()
        problems += [(UNSTABLE, path) for path in _differing(once, _digests(copy))]
    faults = {fault for result in (check, first, second) for fault in _faults(result, folder)}
    count = sum(map(len, added.values()))
    return Audit(check.findings(), changed, problems + sorted(faults), count, repeated)


def _added_lines(before: Path, after: Path) -> list[str]:
    old, new = (p.read_text("latin-1").splitlines() if p.exists() else [] for p in (before, after))
    return [line[1:] for line in list(unified_diff(old, new, n=0))[2:] if line.startswith("+")]


def _repeated(added: dict[str, list[str]], copy: Path) -> list[str]:
    defined = {
        path: {(path.partition("/")[0], line) for line in lines if line.startswith("def _")}
        for path, lines in added.items()
    }
    counts = Counter(helper for helpers in defined.values() for helper in helpers)
    return [
        path
        for path, helpers in defined.items()
        if any(counts[helper] > 1 for helper in helpers) and _imports_a_neighbour(path, copy)
    ]


def _imports_a_neighbour(path: str, copy: Path) -> bool:
    pattern = rf"^(from \.|(from|import) {re.escape(path.partition('/')[0])}\b)"
    return bool(re.search(pattern, (copy / path).read_text("latin-1"), re.MULTILINE))


def _faults(result: Result, folder: Path) -> Iterator[tuple[str, str]]:
    lines = result.stderr.splitlines()
    errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    for error in errors:
        path = folder / error.partition(": ")[0]
        is_invalid = path.suffix == ".py" and path.is_file() and not _compiles(path)
        yield REFUSED if is_invalid else CRASH, error
    if result.has_traceback or (result.status not in (0, 1) and not errors):
        yield CRASH, f"status {result.status}: {lines[-1] if lines else 'no message'}"


def _damage(path: str, before: Path, after: Path) -> Iterator[tuple[str, str]]:
    if not path.endswith(".py"):
        return
    if not _compiles(after / path):
        yield NO_COMPILE, path
        return
    old = _comments(before / path) if (before / path).exists() else Counter[str]()
    for comment in (old - _comments(after / path)).elements():
        yield LOST_COMMENT, f"{path}: `{comment}`"


def _compiles(path: Path) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(path.read_bytes(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def _comments(path: Path) -> Counter[str]:
    with tokenize.open(path) as file:
        tokens = tokenize.generate_tokens(file.readline)
        return Counter(token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT)


def _digests(folder: Path) -> dict[str, bytes]:
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if path.suffix in (".py", ".ipynb") and path.is_file()
    }


def _differing(before: dict[str, bytes], after: dict[str, bytes]) -> list[str]:
    return sorted(path for path in before | after if before.get(path) != after.get(path))
