"""Counts of findings by rule and by top-level folder."""

import os
from collections import defaultdict
from collections.abc import Sequence

from dpfix.report.outcomes import Outcome
from dpfix.report.streams import Stream
from dpfix.sources.paths import beneath, shown


def print_statistics(outcomes: Sequence[Outcome], root: str, stream: Stream) -> None:
    """The folders are those directly in `root`, which holds all the given paths."""
    by_rule: dict[str, list[bool]] = defaultdict(list)
    by_folder: dict[str, list[bool]] = defaultdict(list)
    cwd = os.getcwd()
    for outcome in outcomes:
        top, slash, _ = (beneath(outcome.target.path, root) or "").partition("/")
        folder = shown(os.path.join(root, top) if slash else root, cwd)
        for site in outcome.found:
            by_rule[site.finding.rule].append(site.finding.fixable)
            by_folder[folder].append(site.finding.fixable)
    for title, groups in (("rule", by_rule), ("folder", by_folder)):
        if groups:
            stream.line(stream.style(f"found  fixable  {title}", "bold"))
            for name, fixable in sorted(groups.items(), key=lambda row: (-len(row[1]), row[0])):
                stream.line(f"{len(fixable):5}  {sum(fixable):7}  {stream.style(name)}")
            stream.line()
