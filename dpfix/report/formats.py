"""Printing the findings that are left, in the format asked for."""

from collections.abc import Sequence

from dpfix.report import text
from dpfix.report.outcomes import Outcome
from dpfix.report.streams import Stream


def print_findings(outcomes: Sequence[Outcome], output_format: str, stream: Stream) -> None:
    sites = [site for outcome in outcomes for site in outcome.left]
    if output_format == "full":
        lines = [line for site in sites for line in text.full(site, stream)]
    elif output_format == "concise":
        lines = [text.concise(site, stream) for site in sites]
    else:
        from dpfix.report import machine

        if output_format == "github":
            stream.verbatim("".join(machine.github(site) + "\n" for site in sites))
            return
        lines = [machine.as_json(sites) if output_format == "json" else machine.sarif(outcomes)]
    if lines:
        stream.line("\n".join(lines))
