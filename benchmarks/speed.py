"""The speed table. Times are wall-clock medians of whole processes that take turns."""

import compileall
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import generated, machine, peers, zoos
from benchmarks.commands import CHECK_JSON, CHECKOUT, DIFF, CannotMeasure, Command, dpfix
from benchmarks.models import downloads
from benchmarks.tables import Row, print_targets, progress

MODELLING_FILES = (
    "transformers/models/maskformer/modeling_maskformer.py",
    "transformers/models/bert/modeling_bert.py",
)
_GROWING = {
    "small projects with the same names": generated.small_projects,
    "modules that import their package": generated.importing_modules,
    "classes in one file": generated.many_classes,
    "tensors in one class": generated.many_tensors,
    "branches that rebind a tensor": generated.many_branches,
}
_SIZE = 30
_EVERY_NTH = 20


def measure(cache: Path, runs: int) -> bool:
    tools = peers.install(cache)
    compileall.compile_dir(CHECKOUT / "dpfix", quiet=1)
    machine.keep_to_two_cores()
    machine.describe()
    rows = [
        *_transformers(downloads.zoo("transformers-5.27.1", cache), tools, runs),
        _mmdet(downloads.zoo("mmdet-2.28.2", cache), tools, runs),
        *_start_up(runs * 4),  # Short runs are cheap, and noisier.
        *(_scaling(unit, write, runs) for unit, write in _GROWING.items()),
        _memory(zoos.fetch(cache), cache),
    ]
    return print_targets(f"Speed, medians of {runs} runs ({runs * 4} for start-up)", rows)


def _transformers(zoo: Path, tools: peers.Peers, runs: int) -> Iterator[Row]:
    progress(f"Speed: {zoo.name}")
    commands = [dpfix(zoo, *DIFF, path) for path in (".", *MODELLING_FILES)]
    django, whole, *files = _medians([tools.django_upgrade(zoo), *commands], runs)
    yield Row(
        f"`apply --diff`, {zoo.name}",
        f"{whole:.2f} s, {django / whole:.2f} times the speed of django-upgrade ({django:.2f} s)",
        "at least 0.7 times",
        0.7 * whole <= django,
    )
    everything = dpfix(zoo, *CHECK_JSON, ".").run().findings()
    for path, seconds in zip(MODELLING_FILES, files, strict=True):
        alone = dpfix(zoo, *CHECK_JSON, path).run().findings()
        is_same = alone == [finding for finding in everything if finding["path"] == path]
        yield Row(
            f"`apply --diff`, its `{Path(path).name}` alone",
            f"{seconds:.2f} s, {'the same' if is_same else 'different'} findings ({len(alone)})",
            "under 1 s, the same findings",
            is_same and seconds < 1,
        )
    sample = sorted(zoo.glob("transformers/models/*/modeling_*.py"))[::_EVERY_NTH]
    times = _medians([dpfix(zoo, *DIFF, path) for path in sample], 1)
    yield Row(
        f"`apply --diff`, each of {len(sample)} of its modelling files alone",
        f"median {median(times):.2f} s, at most {max(times):.2f} s (one run)",
        "under 1 s",
        max(times) < 1,
    )


def _mmdet(zoo: Path, tools: peers.Peers, runs: int) -> Row:
    progress(f"Speed: {zoo.name}")
    ours, django = _medians([dpfix(zoo, *DIFF, "."), tools.django_upgrade(zoo)], runs)
    torchfix = tools.torchfix(zoo).run().seconds
    return Row(
        f"`apply --diff`, {zoo.name}",
        f"{ours:.2f} s, {torchfix / ours:.0f} times the speed of TorchFix "
        f"({torchfix:.1f} s, one run); django-upgrade {django:.2f} s",
        "at least 60 times TorchFix's speed",
        torchfix >= 60 * ours,
    )


def _start_up(runs: int) -> Iterator[Row]:
    progress("Speed: start-up")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _require_findings(folder, generated.clean_file(folder))
        commands = {
            "`check` on a small clean file": dpfix(folder, "check", "model.py"),
            "`--help`": dpfix(folder, "--help"),
        }
        baseline = Command((sys.executable, "-c", "import typer"), folder)
        typer, *times = _medians([baseline, *commands.values()], runs)
    for name, seconds in zip(commands, times, strict=True):
        value = f"{seconds:.3f} s, {seconds / typer:.1f} times `import typer` ({typer:.3f} s)"
        yield Row(name, value, "at most 3 times", seconds <= 3 * typer)


def _scaling(unit: str, write: Callable[[Path, int], int], runs: int) -> Row:
    progress(f"Speed: five times the {unit}")
    with TemporaryDirectory() as scratch:
        commands = []
        for count in (_SIZE, _SIZE * 5):
            folder = Path(scratch, str(count))
            _require_findings(folder, write(folder, count))
            commands.append(dpfix(folder, *DIFF, "."))
        small, large = _medians(commands, runs)
    return Row(
        f"`apply --diff`, {_SIZE} and {_SIZE * 5} {unit}",
        f"{small:.2f} s and {large:.2f} s, {large / small:.1f} times",
        "at most 6 times",
        large <= 6 * small,
    )


def _memory(folders: list[Path], cache: Path) -> Row:
    progress("Speed: memory")
    result = dpfix(cache, *DIFF, *folders).run()
    return Row(
        f"largest process, `apply --diff` on all {len(folders)} zoos",
        f"{result.peak_mb:.0f} MB (one run, {result.seconds:.1f} s)",
        "under 500 MB",
        result.peak_mb < 500,
    )


def _require_findings(folder: Path, hazards: int) -> None:
    """A run that skipped or declined the generated hazards would be fast for the wrong reason."""
    fixable = [finding["fixable"] for finding in dpfix(folder, *CHECK_JSON, ".").run().findings()]
    if fixable != [True] * hazards:
        raise CannotMeasure(
            f"{hazards} hazards were generated, but dpfix finds {len(fixable)} "
            f"and can fix {sum(fixable)}"
        )


def _medians(commands: list[Command], runs: int) -> list[float]:
    """The first round only fills the system's file cache."""
    rounds = [[command.run().seconds for command in commands] for _ in range(runs + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]
