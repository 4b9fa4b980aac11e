"""Line matching that stays fast on long files with many changes.

difflib alone is quadratic there. Lines that occur once on each side split the work first, as in
patience diff, and difflib sees only the short stretches between them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from typing import AnyStr, Generic

_LARGEST_EXACT_AREA = 250_000
"""Above this many pairs of lines, a stretch with no unique line is cut at its rarest lines."""


class LineMatcher(SequenceMatcher, Generic[AnyStr]):  # type: ignore[type-arg]
    def __init__(self, old: Sequence[AnyStr], new: Sequence[AnyStr]) -> None:
        super().__init__(None, (), ())
        self._old: Sequence[AnyStr] = old
        self._new: Sequence[AnyStr] = new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for i, j, size in sorted(_matches(self._old, self._new)):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (i, j):
                blocks[-1] = Match(last.a, last.b, last.size + size)
            elif size:
                blocks.append(Match(i, j, size))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> Iterator[tuple[int, int, int]]:
    pending = [(0, len(old), 0, len(new))]
    while pending:
        i, i_end, j, j_end = pending.pop()
        head = tail = 0
        room = min(i_end - i, j_end - j)
        while head < room and old[i + head] == new[j + head]:
            head += 1
        while head + tail < room and old[i_end - tail - 1] == new[j_end - tail - 1]:
            tail += 1
        yield i, j, head
        yield i_end - tail, j_end - tail, tail
        if head + tail == room:
            continue
        i, i_end, j, j_end = i + head, i_end - tail, j + head, j_end - tail
        left, right = old[i:i_end], new[j:j_end]
        anchors = _anchors(left, right)
        if not anchors:
            exact = len(left) * len(right) <= _LARGEST_EXACT_AREA
            for a, b, size in SequenceMatcher(None, left, right, not exact).get_matching_blocks():
                yield i + a, j + b, size
            continue
        from_i, from_j = i, j
        for a, b in anchors:
            yield i + a, j + b, 1
            pending.append((from_i, i + a, from_j, j + b))
            from_i, from_j = i + a + 1, j + b + 1
        pending.append((from_i, i_end, from_j, j_end))


def _anchors(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[tuple[int, int]]:
    """Pairs of positions, in order on both sides, of the rarest lines that both have as often."""
    old_counts, new_counts = Counter(old), Counter(new)
    steady = {line: n for line, n in old_counts.items() if new_counts[line] == n and line.strip()}
    rarest = min(steady.values(), default=0)
    if rarest > 1 and len(old) * len(new) <= _LARGEST_EXACT_AREA:
        return []
    places: dict[AnyStr, list[int]] = {line: [] for line, n in steady.items() if n == rarest}
    for j in reversed(range(len(new))):
        if new[j] in places:
            places[new[j]].append(j)
    return _longest_ascent([(i, places[x].pop()) for i, x in enumerate(old) if x in places])


def _longest_ascent(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second members rise."""
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
