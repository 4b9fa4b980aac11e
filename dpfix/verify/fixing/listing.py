"""What `--fix` says of its fixes, and of the model afterwards."""

from collections.abc import Iterator

from dpfix.report.outcomes import Mode
from dpfix.report.streams import Stream
from dpfix.report.summary import plural
from dpfix.verify.fixing.drafts import Draft
from dpfix.verify.fixing.search import MOST_ROUNDS, UNREPEATABLE, Rounds, Verdict
from dpfix.verify.records import Record


def lines(search: Rounds, draft: Draft, has_ended: bool, stream: Stream) -> list[str]:
    """`draft` is the one in which lines are counted."""
    kept = [each for each in search.verdicts if not each.harm]
    groups = {
        ("Proved by the run:", "green"): [each for each in kept if each.is_proved],
        ("Not reached by the run:", "cyan"): [each for each in kept if not each.is_proved],
        ("Dropped:", "yellow"): [each for each in search.verdicts if each.harm],
    }
    found = []
    for (title, colour), verdicts in groups.items():
        entries = sorted({_entry(each, draft) for each in verdicts})
        found += [stream.style(title, colour)] * bool(entries)
        found += [f"  {stream.style(f'{name}:{line}: {text}')}" for name, line, text in entries]
    notes = [f"{name} could not be examined: {fault}" for name, fault in search.faults.items()]
    notes += [
        f"{name}: {UNREPEATABLE}. Only fixes that cannot change them are made"
        for name, repeats in search.repeats.items()
        if not repeats
    ]
    if not has_ended:
        notes.append(f"stopped after {MOST_ROUNDS} rounds of fixes. Run it again to go on")
    return found + [stream.style(f"note: {note}", "yellow") for note in notes]


def _entry(verdict: Verdict, draft: Draft) -> tuple[str, int, str]:
    target, (finding, *_), _ = verdict.candidate
    assert finding.fix
    line = draft.line_from(verdict.draft, target.path, finding.line)
    why = f" ({verdict.harm})" if verdict.harm else ""
    return target.name, line, f"{finding.rule} {finding.fix.summary}{why}"


def conclusion(record: Record, has_changes: bool, mode: Mode, stream: Stream) -> Iterator[str]:
    yield from (stream.style(f"note: {note}", "yellow") for note in record.notes)
    if record.problem:
        yield f"{stream.style('error:', 'bold', 'red')} {stream.style(record.problem)}"
    start = ("With this patch the" if mode == "diff" else "Now the") if has_changes else "The"
    if record.failures:
        left = plural(len(record.failures), "finding")
        yield stream.style(f"The model still does not replicate: {left} left.", "bold")
    elif record.passed:
        yield stream.style(f"{start} model replicates.", "bold")
