"""Scoring findings against the model-labelled sites in labels.tsv or repositories.tsv.

A finding belongs to a site when it starts on the site's line, whatever its rule.
"""

from dataclasses import dataclass

from benchmarks.audit import Audit
from benchmarks.commands import Finding
from benchmarks.tables import Row
from benchmarks.zoos import read_table


@dataclass(frozen=True)
class Site:
    label: dict[str, str]
    audit: Audit

    @property
    def findings(self) -> list[Finding]:
        place = self.label["path"], int(self.label["line"])
        return [f for f in self.audit.findings if (f["path"], f["line"]) == place]

    @property
    def is_rewritten(self) -> bool:
        is_fixable = bool(self.findings) and all(f["fixable"] for f in self.findings)
        return is_fixable and self.label["path"] in self.audit.changed

    @property
    def is_registered(self) -> bool:
        """By its own fix, or by one that starts at another assignment to the attribute."""
        attribute = f"{self.label.get('class')}.{self.label.get('attr')}"
        return any(
            f["adds_keys"] or (f["fixable"] and f["rule"] == "module-container")
            for f in self.findings
        ) or any(
            f["path"] == self.label["path"] and attribute in f["adds_keys"]
            for f in self.audit.findings
        )


_PERCENTAGES = {"labels.tsv": (95, 80, 97), "repositories.tsv": (95, 85, 80)}
"""The targets for hazards found, hazards rewritten, and look-alikes without a finding."""


def sites(audits: dict[str, Audit], table: str) -> list[Site]:
    return [Site(label, audits[label["package"]]) for label in read_table(table)]


def targets(sites: list[Site], table: str) -> list[Row]:
    found, rewritten, quiet = _PERCENTAGES[table]
    hazards, clean, leave = (
        [site for site in sites if site.label["verdict"] == verdict]
        for verdict in ("hazard", "clean", "leave")
    )
    registered = sum(site.is_registered for site in leave)
    return [
        share("`hazard` sites found", [bool(site.findings) for site in hazards], found),
        share("`hazard` sites rewritten", [site.is_rewritten for site in hazards], rewritten),
        share("`clean` look-alikes with no finding", [not site.findings for site in clean], quiet),
        Row("`leave` sites registered", f"{registered} of {len(leave)}", "none", not registered),
    ]


def misses(sites: list[Site]) -> list[tuple[str, str, str]]:
    """The site, what happened there, and dpfix's reason or else the label's note."""
    rows = []
    for site in sites:
        if outcome := _miss(site):
            place = "{package}/{path}:{line}".format_map(site.label)
            reasons = " ".join(f"{f['rule']}: {f['reason'] or f['fix']}" for f in site.findings)
            rows.append((place, outcome, reasons or site.label.get("note", "")))
    return rows


def _miss(site: Site) -> str | None:
    match site.label["verdict"]:
        case "hazard" if not site.findings:
            return "hazard not found"
        case "hazard" if not site.is_rewritten:
            return "hazard not rewritten"
        case "clean" if site.findings:
            return "false alarm"
        case "leave" if site.is_registered:
            return "registered"
        case "leave" if site.is_rewritten:
            return "`leave` site rewritten, though not registered"
    return None


def share(measure: str, outcomes: list[bool], percent: int) -> Row:
    count, total = sum(outcomes), len(outcomes)
    value = f"{count} of {total} ({count / max(total, 1):.1%})"
    return Row(measure, value, f"at least {percent}%", count * 100 >= percent * total)
