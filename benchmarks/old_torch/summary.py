"""The tables of the golden models on the old torch: passed, skipped and failed."""

import ast
import json
from pathlib import Path

from benchmarks.commands import CHECKOUT, CannotMeasure, Command
from benchmarks.old_torch import environment
from benchmarks.tables import Row, print_table, print_targets, progress

GOLDEN = CHECKOUT / "tests/golden"
SCRIPT = Path(__file__).with_name("try_cases.py")


def measure(cache: Path, python: str) -> bool:
    interpreter = environment.install(cache, python)
    folders = [path.parent for path in sorted(GOLDEN.glob("*/fixes/*/after.py")) if _runs(path)]
    progress(f"Old torch: {len(folders)} golden models")
    lines = Command((interpreter, "-I", "-B", SCRIPT, *folders)).run().stdout.splitlines()
    names = [folder.relative_to(GOLDEN).as_posix() for folder in folders]
    results = dict(zip(names, map(json.loads, lines), strict=True))
    passed, skipped, failed = (
        {name: result for name, result in results.items() if result["outcome"] == outcome}
        for outcome in ("passed", "skipped", "failed")
    )
    if not passed and not failed:
        raise CannotMeasure(f"no golden model in {GOLDEN} runs on torch 1.7.1")

    value = f"{len(failed)} of {len(passed) + len(failed)}"
    row = Row("rewritten models that fail", value, "none", not failed)
    is_met = print_targets("Golden models on torch 1.7.1", [row])
    mended = sum(result["was_broken"] for result in passed.values())
    counts = {
        "passed, and the original fails on such a replica": mended,
        "passed, as does the original": len(passed) - mended,
        "failed": len(failed),
        "skipped: it does not run there": len(skipped),
    }
    print_table("Outcomes", ("Outcome", "Cases"), counts.items())
    for title, group in {"Failed": failed, "Skipped": skipped}.items():
        if group:
            print_table(title, ("Case", "Reason"), [(n, r["detail"]) for n, r in group.items()])
    return is_met


def _runs(path: Path) -> bool:
    names = {getattr(node, "name", None) for node in ast.parse(path.read_bytes()).body}
    return {"build", "inputs"} <= names
