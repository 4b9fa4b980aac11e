"""The tables of the models: targets, counts, each model, and why some still fail."""

from collections import Counter
from pathlib import Path

from benchmarks.commands import CannotMeasure
from benchmarks.models.comparison import Comparison, compare
from benchmarks.models.recipes import ZOOS
from benchmarks.tables import Row, print_table, print_targets


def measure(cache: Path, executable: Path | None, only: list[str]) -> bool:
    results = []
    for zoo in ZOOS.values():
        if names := [name for name in zoo.recipes if _is_chosen(f"{zoo.name}/{name}", only)]:
            results += compare(zoo, names, cache, executable)
    if not results:
        raise CannotMeasure("--only matches no model")

    is_met = print_targets("Real models on simulated GPUs", _targets(results))
    counts = Counter((r.before.verdict, r.applied.verdict, r.after.verdict) for r in results)
    rows = [(*verdicts, count) for verdicts, count in counts.most_common()]
    print_table("Before and after", ("Before", "After `apply`", "After `--fix`", "Models"), rows)
    header = ("Zoo", "Model", "Before", "After", "Rewritten", "Adds keys")
    print_table("Each model", header, map(_row, results))
    if reasons := [(r.zoo, r.name, r.after.failure, _left(r)) for r in results if r.after.failure]:
        print_table("What does not pass", ("Zoo", "Model", "Failure", "dpfix reports"), reasons)
    if crashes := [
        (r.zoo, r.name, r.before.failure) for r in results if r.before.verdict == "no verdict"
    ]:
        print_table("No verdict before", ("Zoo", "Model", "Error"), crashes)

    if unmeasured := [each for each in results if not each.before.cpu]:
        lines = "".join(f"\n{each.zoo}/{each.name}: {each.before.failure}" for each in unmeasured)
        raise CannotMeasure(f"these models do not run as they are:{lines}")
    return is_met


def _is_chosen(name: str, only: list[str]) -> bool:
    return not only or any(text in name for text in only)


def _targets(results: list[Comparison]) -> list[Row]:
    defects = {
        "models that no longer run, or no longer replicate": [r for r in results if r.is_worse],
        "models whose outputs on the CPU change": [r for r in results if r.changes_outputs],
        "models whose checkpoint keys change unannounced": [r for r in results if r.changes_keys],
    }
    return [
        Row(defect, ", ".join(f"{r.zoo}/{r.name}" for r in found) or "0", "none", not found)
        for defect, found in defects.items()
    ]


def _row(result: Comparison) -> tuple[str, ...]:
    rules = ", ".join(sorted({fix["rule"] for fix in result.fixes}))
    keys = ", ".join(f"`{attribute}`" for attribute in sorted(result.announced))
    return result.zoo, result.name, result.before.verdict, result.after.verdict, rules, keys


def _left(result: Comparison) -> str:
    return (
        "; ".join(
            f"{Path(each['path']).name}:{each['line']}: {each['rule']}: {each['reason']}"
            for each in result.left
        )
        or "nothing"
    )
