"""Measure dpfix on the pinned model zoos, and print Markdown tables of value against target.

Exits with 1 if a target is missed, and with 2 if something could not be measured.
"""

import argparse
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks import accuracy, running, shortcuts, speed, zoos
from benchmarks.commands import CannotMeasure
from benchmarks.old_torch import summary as old_torch


def main() -> int:
    options = _options()
    cache = options.cache.expanduser().resolve()
    if options.part == "models":
        return 0 if _measure_models(cache, options.dpfix, options.only) else 1
    if options.part == "run":
        return 0 if running.measure(options.runs) else 1
    if options.part == "old-torch":
        return 0 if old_torch.measure(cache, options.python or "python3.7") else 1
    if options.repositories:
        names = dict.fromkeys(row["package"] for row in zoos.read_table("repositories.tsv"))
        folders = [options.repositories / name for name in names]
        if missing := [str(folder) for folder in folders if not folder.is_dir()]:
            raise CannotMeasure(f"no checkout in {', '.join(missing)}")
        return 0 if accuracy.measure(folders, options.save, "repositories.tsv") else 1
    if options.part == "speed":
        return 0 if speed.measure(cache, options.runs) else 1
    folders = options.folders or zoos.fetch(cache)
    met = []
    if options.part in ("accuracy", "all"):
        table = None if options.folders else "labels.tsv"
        met.append(accuracy.measure(folders, options.save, table))
    if options.part in ("shortcuts", "all"):
        met.append(shortcuts.measure(folders))
    if options.part == "all":
        met.append(speed.measure(cache, options.runs))
    return 0 if all(met) else 1


def _measure_models(cache: Path, executable: Path | None, only: list[str] | None) -> bool:
    if not (find_spec("torch") and find_spec("numpy")):
        raise CannotMeasure("the models need torch and NumPy: run `pip install -e '.[test]'`")
    from benchmarks.models import summary  # The other parts do without torch.

    return summary.measure(cache, executable, only or [])


def _executable(text: str) -> Path:
    if found := shutil.which(text):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{text} is not an executable")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "part",
        nargs="?",
        default="all",
        choices=["accuracy", "speed", "shortcuts", "all", "models", "old-torch", "run"],
        help="all, the default, leaves out models, old-torch and run",
    )
    add(
        "--cache",
        type=Path,
        default="~/.cache/dpfix-zoos",
        help="where the zoos and other downloads are kept (default: %(default)s)",
    )
    add(
        "--folders",
        type=lambda text: Path(text).resolve(),
        nargs="+",
        metavar="FOLDER",
        help="accuracy and shortcuts: take these projects, without labels, instead of the zoos",
    )
    add(
        "--repositories",
        type=lambda text: Path(text).resolve(),
        metavar="FOLDER",
        help="accuracy: take your checkouts of those in repositories.tsv instead of the zoos",
    )
    add("--save", type=Path, metavar="FOLDER", help="accuracy: write all diffs and findings here")
    add("--runs", type=int, default=5, help="speed and run: runs behind each median (default: 5)")
    add("--dpfix", type=_executable, metavar="PROGRAM", help="models: apply this dpfix instead")
    add("--only", nargs="+", metavar="TEXT", help="models: those with this in their zoo/name")
    add("--python", metavar="PROGRAM", help="old-torch: a Python 3.7 (default: python3.7)")
    options = parser.parse_args()
    parts = {"dpfix": "models", "only": "models", "python": "old-torch", "repositories": "accuracy"}
    for name, part in parts.items():
        if getattr(options, name) and options.part != part:
            parser.error(f"--{name} goes with {part}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.folders:
        if options.part not in ("accuracy", "shortcuts"):
            parser.error("--folders goes with accuracy or shortcuts")
        if len({folder.name for folder in options.folders}) < len(options.folders):
            parser.error("--folders must have different names")
        for folder in options.folders:
            if not folder.is_dir():
                parser.error(f"{folder} is not a folder")
    return options


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotMeasure as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
