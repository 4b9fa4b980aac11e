"""Neither the shortcuts nor the number of processes may change what dpfix prints."""

from pathlib import Path

from benchmarks.commands import CHECK_JSON, DIFF, CannotMeasure, dpfix
from benchmarks.tables import Row, print_targets, progress


def measure(folders: list[Path]) -> bool:
    rows = []
    for name, arguments in {"findings": CHECK_JSON, "diffs": DIFF}.items():
        by_shortcuts, by_jobs = [], []
        for folder in folders:
            progress(f"Shortcuts: {name} of {folder.name}")
            default = _output(folder, arguments, jobs=2)
            if _output(folder, arguments, jobs=2, shortcuts=False) != default:
                by_shortcuts.append(folder.name)
            if _output(folder, arguments, jobs=1) != default:
                by_jobs.append(folder.name)
        rows += [
            _row(f"{name} with `DPFIX_SHORTCUTS=0` and without", by_shortcuts, len(folders)),
            _row(f"{name} with `--jobs 1` and `--jobs 2`", by_jobs, len(folders)),
        ]
    return print_targets("Shortcuts", rows)


def _output(
    folder: Path, arguments: tuple[str, ...], jobs: int, shortcuts: bool = True
) -> tuple[bytes, str]:
    """With stdout, the summary on stderr, which also lists what a diff leaves."""
    result = dpfix(folder, *arguments, f"--jobs={jobs}", ".", shortcuts=shortcuts).attempt()
    if result.has_traceback or result.status < 0:  # Two crashes would be equal too.
        raise CannotMeasure(f"dpfix crashed on {folder}:\n{result.stderr}")
    return result.stdout, result.stderr


def _row(measure: str, differing: list[str], total: int) -> Row:
    value = f"equal in {total - len(differing)} of {total} projects"
    if differing:
        value += f", not in {', '.join(differing)}"
    return Row(measure, value, "equal in all", not differing)
