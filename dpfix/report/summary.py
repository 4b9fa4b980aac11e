"""The end of a run: faults, what a maintainer must know about the rewrites, and the counts."""

import os
from collections.abc import Collection, Sequence

from dpfix.report.outcomes import Mode, Outcome
from dpfix.report.streams import Stream
from dpfix.sources.paths import is_notebook, shown

_FROM_SOURCE = "From source alone. Prove it with `dpfix run --fix SCRIPT` or `dpfix verify PATH`."


def print_summary(
    outcomes: Sequence[Outcome],
    helpers: Sequence[Outcome],
    skipped_links: Sequence[str],
    mode: Mode,
    stream: Stream,
) -> None:
    print_notes(outcomes, helpers, skipped_links, mode, stream)
    if outcomes:
        stream.line(stream.style(_FROM_SOURCE, "dim"))
    stream.line(stream.style(_counts(outcomes, mode), "bold"))


def print_notes(
    outcomes: Sequence[Outcome],
    helpers: Sequence[Outcome],
    skipped_links: Sequence[str],
    mode: Mode,
    stream: Stream,
) -> None:
    adds_keys: dict[str, None] = {}
    strict_loads: dict[str, None] = {}
    unsafe: dict[str, None] = {}
    for outcome in outcomes:
        fixed = outcome.change.fixed if outcome.change else ()
        for finding in [site.finding for site in outcome.found] if mode == "check" else fixed:
            if finding.fix and finding.fix.changes:
                unsafe[f"{outcome.target.name}: {finding.rule}: {finding.fix.changes}"] = None
            for attribute in finding.fix.adds_keys if finding.fix else ():
                adds_keys[f"{outcome.target.name}: {attribute}"] = None
            for path, line in finding.fix.strict_loads if finding.fix else ():
                is_own = path == outcome.target.path
                name = outcome.target.name if is_own else shown(path, os.getcwd())
                strict_loads[name if is_notebook(path) else f"{name}:{line}"] = None
    notes = {
        "These links were not followed. Name one on the command line to process it:": skipped_links,
        f"Rewriting these attributes {'adds' if mode == 'apply' else 'would add'} checkpoint keys. "
        "Older checkpoints need strict=False, and older optimiser states do not load:": adds_keys,
        "These unsafe fixes change what one device does:": unsafe,
        "An older checkpoint would fail in these strict calls of load_state_dict:": strict_loads,
        f"The fixes {'import' if mode == 'apply' else 'would import'} their helpers from these "
        "files. Commit them too:": [
            o.target.name + " (new)" * (o.change.before is None) for o in helpers if o.change
        ],
        "These notebook cells do not parse, and were skipped:": [
            f"{o.target.name}:{cell}" for o in outcomes for cell in o.skipped
        ],
        "These files are marked as generated. Make the same change in their sources:": [
            o.target.name for o in outcomes if o.change and o.change.is_generated
        ],
    }
    for title, items in notes.items():
        _print_list(title, items, stream)
    for outcome in [*helpers, *outcomes]:
        if outcome.fault:
            stream.error(f"{outcome.target.name}: {outcome.fault}")


def print_written(outcomes: Sequence[Outcome], helpers: Sequence[Outcome], stream: Stream) -> None:
    """For a run that was cut short."""
    _print_list("These files were already rewritten:", [o.target.name for o in outcomes], stream)
    print_notes(outcomes, helpers, (), "apply", stream)


def print_unlisted(repositories: Sequence[str], stream: Stream) -> None:
    title = "Without git's list, .gitignore skips tracked files too in these repositories:"
    _print_list(title, repositories, stream)


def _print_list(title: str, items: Collection[str], stream: Stream) -> None:
    if items:
        stream.line(stream.style(title, "yellow"))
        stream.line("\n".join(f"  {stream.style(item)}" for item in items))


def _counts(outcomes: Sequence[Outcome], mode: Mode) -> str:
    if not outcomes:
        return "No Python files or notebooks found."
    failed = sum(bool(outcome.fault) for outcome in outcomes)
    left = [site.finding for outcome in outcomes for site in outcome.left]
    if mode == "check":
        fixable = sum(finding.fixable for finding in left)
        result = plural(len(left), "finding") if left else "no findings"
        if left:
            result += f", {fixable} can be rewritten by `dpfix apply`, {len(left) - fixable} left"
    else:
        changes = [outcome.change for outcome in outcomes if outcome.change]
        fixed = plural(sum(len(change.fixed) for change in changes), "finding")
        verb = "rewritten" if mode == "apply" else "would be rewritten"
        where = f" in {plural(len(changes), 'file')}" if changes else ""
        result = f"{fixed} {verb}{where}, {len(left)} left"
    if unsafe := sum(bool(finding.unsafe_fix) for finding in left):
        result += f" ({unsafe} can be rewritten with --unsafe-fixes)"
    faults = f" {plural(failed, 'file')} could not be processed." if failed else ""
    return f"Checked {plural(len(outcomes), 'file')}: {result}.{faults}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
