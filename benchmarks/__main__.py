"""Measure dpfix on the pinned model zoos, and print Markdown tables of value against target.

Exits with 1 if a target is missed, and with 2 if something could not be measured.
"""

import argparse
import sys
from pathlib import Path

from benchmarks import accuracy, shortcuts, speed, zoos
from benchmarks.commands import CannotMeasure


def main() -> int:
    options = _options()
    cache = options.cache.expanduser().resolve()
    folders = options.folders or zoos.fetch(cache)
    met = []
    if options.part in ("accuracy", "all"):
        met.append(accuracy.measure(folders, options.save, is_labelled=not options.folders))
    if options.part in ("shortcuts", "all"):
        met.append(shortcuts.measure(folders))
    if options.part in ("speed", "all"):
        met.append(speed.measure(folders, cache, options.runs))
    return 0 if all(met) else 1


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", default="all", choices=["accuracy", "speed", "shortcuts", "all"])
    add(
        "--cache",
        type=Path,
        default="~/.cache/dpfix-zoos",
        help="where the zoos and the peers are kept (default: %(default)s)",
    )
    add(
        "--folders",
        type=lambda text: Path(text).resolve(),
        nargs="+",
        metavar="FOLDER",
        help="accuracy and shortcuts: take these projects, without labels, instead of the zoos",
    )
    add("--save", type=Path, metavar="FOLDER", help="accuracy: write all diffs and findings here")
    add("--runs", type=int, default=5, help="speed: runs behind each median (default: 5)")
    options = parser.parse_args()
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
