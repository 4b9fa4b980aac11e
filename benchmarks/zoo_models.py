"""How many of a package's models `dpfix verify PATH` runs unaided, and how many `--fix` mends.

Exits with 1 if a target is missed, and with 2 if something could not be measured.
"""

import argparse
import ast
import json
import random
import re
import shutil
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import CannotMeasure, Command, Result, dpfix
from benchmarks.models import downloads
from benchmarks.tables import Row, print_table, print_targets, progress

PINS = {
    "kornia": "kornia==0.10.0 kornia_rs==0.2.0",
    "monai": "monai==1.6.2",
    "nflows": "nflows==0.14 contourpy==1.3.3 cycler==0.12.1 fonttools==4.69.1 "
    "kiwisolver==1.5.1 matplotlib==3.11.2 pyparsing==3.3.4 python_dateutil==4.0.0",
    "segmentation_models_pytorch": "segmentation-models-pytorch==0.6.0",
    "vit_pytorch": "vit-pytorch==1.26.14",
    "timm": "timm==1.1.0 torchvision==0.28.0 pillow==13.1.0",
    "transformers": "transformers==5.27.1",
}
ARCHITECTURES = {
    "timm": ("models/*.py", r"@register_model\ndef (\w+)"),
    "transformers": ("models/*/modeling_*.py", r"\nclass (\w+Model)\(\w+PreTrainedModel\)"),
}
"""The files that hold one each, and what finds its variants there."""


def install(cache: Path) -> Path:
    folder = cache / "zoo-packages"
    if not folder.exists():
        progress("Installing the packages")
        pip = (sys.executable, "-m", "pip", "install", "--no-deps", "-r", downloads.REQUIREMENTS)
        Command((*pip, "--target", folder, *" ".join(PINS.values()).split())).run()
        # torchvision's native operators do not load with a CPU build of torch, and this needs them.
        (folder / "torchvision" / "_meta_registrations.py").write_text("")
    return folder


def verify(folder: Path, packages: Path, *arguments: str) -> Result:
    command = dpfix(folder, "verify", *arguments, "--output-format", "json")
    search_path = f"{command.environment['PYTHONPATH']}:{packages}"
    result = replace(command, environment={"PYTHONPATH": search_path}).attempt()
    if result.status not in (0, 1):
        raise CannotMeasure(f"verify {arguments[0]} failed:\n{result.stderr}")
    return result


def classes_with_forward(packages: Path, name: str) -> set[str]:
    """Counted apart from dpfix, so that one which it overlooks counts as not run."""
    return {
        f"{path.relative_to(packages)}:{node.name}"
        for path in (packages / name).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
        for method in node.body
        if isinstance(method, ast.FunctionDef) and method.name == "forward"
        if [each.arg for each in method.args.args[:1]] == ["self"]
    }


def share(packages: Path, name: str, result: Result) -> Row:
    classes = classes_with_forward(packages, name)
    found = list(map(_statuses(result, classes).get, classes))
    ran = found.count("passed") + found.count("failed")
    value = f"{ran} of {len(found)} ({ran / len(found):.0%}), {found.count('failed')} failed"
    return Row(f"{name}: classes that ran", value, "at least 50%", 2 * ran >= len(found))


def fix_sample(packages: Path, name: str, count: int) -> tuple[list[object], Result]:
    """One variant from each of `count` files, all drawn with a fixed seed."""
    files, pattern = ARCHITECTURES[name]
    variants = {
        str(path.relative_to(packages)): found
        for path in sorted((packages / name).glob(files))
        if (found := re.findall(pattern, path.read_text(encoding="utf-8")))
    }
    chance = random.Random(0)
    paths = chance.sample(sorted(variants), min(count, len(variants)))
    chosen = [f"{path}:{chance.choice(variants[path])}" for path in paths]
    with TemporaryDirectory() as folder:
        shutil.copytree(packages / name, Path(folder, name))
        result = _verify_chosen(Path(folder), packages, chosen, *paths)
        before = _statuses(result, chosen)
        failed = [each for each in chosen if before.get(each) == "failed"]
        # A hazard may lie in any file of the package.
        fixed = failed and _verify_chosen(Path(folder), packages, failed, name, "--fix")
    passed = list(before.values()).count("passed")
    mended = list(_statuses(fixed, failed).values()).count("passed") if fixed else 0
    speed = f"{60 * len(chosen) / result.seconds:.0f}"
    drawn = f"{len(chosen)} of {len(variants)}"
    return [name, drawn, passed + len(failed), passed, passed + mended, speed], result


def _verify_chosen(folder: Path, packages: Path, chosen: list[str], *arguments: str) -> Result:
    lines = [f'{json.dumps(each)} = {{ skip = "" }}' for each in chosen]
    lines = ["[tool.dpfix.models]", *lines, '"*" = { skip = "not drawn" }']
    (folder / "pyproject.toml").write_text("\n".join(lines))
    return verify(folder, packages, *arguments)


def _statuses(result: Result, names: Collection[str]) -> dict[str, str]:
    return {each["model"]: each["status"] for each in result.findings() if each["model"] in names}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.zoo_models", description=__doc__)
    add = parser.add_argument
    add("--cache", type=Path, default="~/.cache/dpfix-zoos", help="where the packages are kept")
    add("--only", nargs="+", choices=PINS, default=list(PINS), help="these packages alone")
    add("--sample", type=int, default=20, help="architectures of timm and of transformers")
    add("--save", type=Path, metavar="FOLDER", help="write every verdict here, to be read")
    options = parser.parse_args()
    packages = install(options.cache.expanduser().resolve())
    shares, samples = [], []
    for name in options.only:
        progress(f"Verifying {name}")
        if name in ARCHITECTURES:
            cells, result = fix_sample(packages, name, options.sample)
            samples.append(cells)
        else:
            result = verify(packages, packages, name)
            shares.append(share(packages, name, result))
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / f"{name}.json").write_bytes(result.stdout)
    if samples:
        header = ("Package", "Drawn", "Ran", "Replicate", "After `--fix`", "Models a minute")
        print_table("Architectures", header, samples)
    return 0 if not shares or print_targets("A package's classes", shares) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotMeasure as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
