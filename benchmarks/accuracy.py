"""The accuracy tables: labelled sites, defects in what is written, and counts of findings."""

import json
from collections import Counter
from pathlib import Path

from benchmarks import labels
from benchmarks.audit import DEFECTS, Audit, audit
from benchmarks.commands import DIFF, Finding, dpfix
from benchmarks.tables import Row, print_table, print_targets, progress


def measure(folders: list[Path], save: Path | None, table: str | None) -> bool:
    """`table` names the file with the labels, if the projects have any."""
    audits = {}
    for folder in folders:
        progress(f"Accuracy: {folder.name}")
        audits[folder.name] = audit(folder)
        if save:
            _save(folder, audits[folder.name], save)
    problems = [(name, *problem) for name in audits for problem in audits[name].problems]
    counts = Counter(kind for _, kind, _ in problems)
    rows = [Row(kind, str(counts[kind]), "none", not counts[kind]) for kind in DEFECTS]
    rows += _sizes(list(audits.values()))
    sites = labels.sites(audits, table) if table else []
    if table:
        rows = labels.targets(sites, table) + rows
        is_met = print_targets("Accuracy, on model-labelled sites", rows)
    else:
        is_met = print_targets("Accuracy, without labels", rows)

    findings = [finding for result in audits.values() for finding in result.findings]
    rules = sorted({finding["rule"] for finding in findings})
    _print_counts("rule", {rule: [f for f in findings if f["rule"] == rule] for rule in rules})
    _print_counts("project", {name: result.findings for name, result in audits.items()})
    if misses := labels.misses(sites):
        print_table("Misses", ("Site", "Outcome", "Detail"), misses)
    if problems:
        print_table("Problems", ("Project", "Kind", "Detail"), problems)
    return is_met


def _sizes(audits: list[Audit]) -> list[Row]:
    fixable = [finding["fixable"] for each in audits for finding in each.findings]
    lines = sum(each.added_lines for each in audits) / max(sum(fixable), 1)
    repeated = [path for each in audits for path in each.repeated]
    return [
        labels.share("findings that `apply` fixes", fixable, 70),
        Row("lines added for each fix", f"{lines:.1f}", "at most 3.5", lines <= 3.5),
        Row("helpers defined twice", ", ".join(repeated) or "0", "none", not repeated),
    ]


def _print_counts(key: str, groups: dict[str, list[Finding]]) -> None:
    everything = [finding for group in groups.values() for finding in group]
    rows = [
        (name, len(group), sum(finding["fixable"] for finding in group))
        for name, group in [*groups.items(), ("all", everything)]
    ]
    print_table(f"Findings by {key}", (key.capitalize(), "Findings", "Fixable"), rows)


def _save(folder: Path, result: Audit, save: Path) -> None:
    save.mkdir(parents=True, exist_ok=True)
    (save / f"{folder.name}.json").write_text(json.dumps(result.findings, indent=2) + "\n")
    for suffix, arguments in {"diff": DIFF, "txt": ("check",)}.items():
        output = dpfix(folder, *arguments, ".").attempt().stdout
        (save / f"{folder.name}.{suffix}").write_bytes(output)
