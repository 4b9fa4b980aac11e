"""Findings for people: one line each, or in full with a code frame."""

from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from dpfix.report.outcomes import Site
from dpfix.report.streams import Stream, printable

_LONGEST_LINE = 200


def heading(site: Site, stream: Stream) -> str:
    cell = f":cell {site.cell}" if site.cell else ""
    where = stream.style(f"{site.path}{cell}:{site.line}:{site.finding.column}:", "bold")
    rule = stream.style(site.finding.rule, "bold", "red")
    return f"{where} {rule} {stream.style(site.finding.message)}"


def concise(site: Site, stream: Stream) -> str:
    mark = " " + stream.style("[fixable]", "green") if site.finding.fixable else ""
    return heading(site, stream) + mark


def full(site: Site, stream: Stream) -> Iterator[str]:
    finding = site.finding
    margin = " " * len(str(site.line + len(site.excerpt) - 1))
    bar = stream.style(f"{margin} |", "cyan")
    yield heading(site, stream)
    yield bar
    for number, code in enumerate(site.excerpt, site.line):
        gutter = stream.style(f"{number:>{len(margin)}} |", "cyan")
        yield f"{gutter} {_visible(code)}".rstrip()
        if number == site.line:
            end = finding.end_column - 1 if site.end_line == site.line else len(code)
            indent = _width(code[: finding.column - 1])
            carets = "^" * max(_width(code[:end]) - indent, 1)
            yield f"{bar} {' ' * indent}{stream.style(carets, 'bold', 'red')}"
    if site.line + len(site.excerpt) <= site.end_line:
        yield f"{bar} ..."
    if finding.fix:
        notes = [
            ("fixable:", finding.fix.summary, "green"),
            ("unsafe:", finding.fix.changes, "yellow"),
        ]
    else:
        notes = [("not fixed:", finding.reason, "yellow"), ("by hand:", finding.advice, "cyan")]
    for label, note, colour in notes:
        if note:
            yield f"{margin} = {stream.style(label, 'bold', colour)} {stream.style(note)}"
    yield ""


def _visible(code: str) -> str:
    shortened = code if len(code) <= _LONGEST_LINE else code[:_LONGEST_LINE] + "..."
    return printable(shortened).expandtabs(4)


def _width(code: str) -> int:
    """The number of terminal cells that the code takes."""
    return sum(1 + (east_asian_width(c) in "WF") for c in _visible(code) if not combining(c))
