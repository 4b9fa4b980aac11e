"""Unified diffs: exact bytes for `git apply`, or colour with the changed words for a terminal."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import AnyStr

from dpfix.report.outcomes import Outcome
from dpfix.report.streams import Stream
from dpfix.sources.matching import LineMatcher
from dpfix.sources.paths import ancestors, beneath, common_folder, repository

_MOST_WORDS = 2000
"""A longer change is coloured by whole lines."""


def print_diffs(outcomes: Sequence[Outcome], stream: Stream) -> None:
    changes = [(outcome.target.path, outcome.change) for outcome in outcomes if outcome.change]
    base = _base([path for path, _ in changes])
    for path, change in changes:
        name = beneath(path, base) or path
        if stream.is_terminal:
            sides = (change.before or b"", change.after)
            before, after = (data.decode(change.encoding, "backslashreplace") for data in sides)
            old = "/dev/null" if change.before is None else f"a/{name}"
            header = [stream.style(line, "bold") for line in (f"--- {old}", f"+++ b/{name}")]
            stream.verbatim("\n".join([*header, *for_terminal(before, after, stream), ""]))
        else:
            stream.raw(b"".join(_patch(name, change.before, change.after)))


def for_terminal(
    before: str, after: str, stream: Stream, title: Callable[[int], str | None] | None = None
) -> Iterator[str]:
    """The lines of each hunk. `title` may name a hunk by the old number of its first change."""
    old, new = (re.sub(r"\r\n?", "\n", text).removesuffix("\n") for text in (before, after))
    for first_change, ranges, steps in _hunks(old.split("\n") if old else [], new.split("\n")):
        yield stream.style(f"@@ {(title and title(first_change)) or ranges} @@", "cyan")
        for kept, removed, added in steps:
            yield from (" " + stream.style(line) for line in kept)
            yield from _highlighted(removed, added, stream)


def _base(paths: list[str]) -> str:
    """The folder to run `git apply` in: this one if possible, else the repository or the root."""
    cwd = os.getcwd()
    if all(beneath(path, cwd) for path in paths):
        return cwd
    common = common_folder(paths)
    return repository(common) or [*ancestors(common)][-1]


def _hunks(
    old: list[AnyStr], new: list[AnyStr]
) -> Iterator[tuple[int, str, list[tuple[list[AnyStr], list[AnyStr], list[AnyStr]]]]]:
    """Each hunk's first changed line, its ranges, and its steps as (kept, removed, added)."""
    for group in LineMatcher(old, new).get_grouped_opcodes():
        (first, i, i_next, j, _), (_, _, i_end, _, j_end) = group[0], group[-1]
        steps = [
            (old[a:a_end], [], []) if change == "equal" else ([], old[a:a_end], new[b:b_end])
            for change, a, a_end, b, b_end in group
        ]
        ranges = f"-{i + (i_end > i)},{i_end - i} +{j + (j_end > j)},{j_end - j}"
        yield (i_next if first == "equal" else i) + 1, ranges, steps


def _patch(name: str, before: bytes | None, after: bytes) -> Iterator[bytes]:
    old_name = b"/dev/null" if before is None else _quoted("a/" + name)
    yield b"--- %s\n+++ %s\n" % (old_name, _quoted("b/" + name))
    old, new = (io.BytesIO(data).readlines() for data in (before or b"", after))
    for _, ranges, steps in _hunks(old, new):
        yield f"@@ {ranges} @@\n".encode()
        for step in steps:
            for sign, lines in zip((b" ", b"-", b"+"), step, strict=True):
                for line in lines:
                    yield sign + line
                    if not line.endswith(b"\n"):
                        yield b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    """The name as git spells it in a patch."""
    raw = os.fsencode(name)
    escaped = re.sub(rb'[\x00-\x1f\x7f"\\]', lambda found: b"\\%03o" % found[0][0], raw)
    if escaped != raw:
        return b'"%s"' % escaped
    return raw + b"\t" if b" " in raw else raw


def _highlighted(removed: list[str], added: list[str], stream: Stream) -> Iterator[str]:
    old, new = (
        re.findall(r"\w+|[ \t]+|.|\n", "".join(line + "\n" for line in lines))
        for lines in (removed, added)
    )
    old_same, new_same = set(range(len(old))), set(range(len(new)))
    if old and new and len(old) + len(new) <= _MOST_WORDS:
        blocks = SequenceMatcher(str.isspace, old, new, autojunk=False).get_matching_blocks()
        old_same = {i + n for i, _, size in blocks for n in range(size)}
        new_same = {j + n for _, j, size in blocks for n in range(size)}
    yield from _painted("-", "red", old, old_same, stream)
    yield from _painted("+", "green", new, new_same, stream)


def _painted(
    sign: str, colour: str, words: list[str], same: set[int], stream: Stream
) -> Iterator[str]:
    runs = [(sign, True)]
    for index, word in enumerate(words):
        if word == "\n":
            yield "".join(
                stream.style(text, colour) if plain else stream.style(text, colour, "reverse")
                for text, plain in runs
            )
            runs = [(sign, True)]
            continue
        plain = index in same or (word.isspace() and runs == [(sign, True)])
        if plain == runs[-1][1]:
            word = runs.pop()[0] + word
        runs.append((word, plain))
