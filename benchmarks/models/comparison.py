"""A zoo's models before and after `dpfix apply`, which is run on a copy."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from benchmarks.commands import CHECK_JSON, Command, Finding, dpfix
from benchmarks.models import downloads, runs
from benchmarks.models.recipe import Zoo
from benchmarks.tables import progress


@dataclass(frozen=True)
class Version:
    """One model, as it is or as it was rewritten."""

    verdict: Literal["passes", "needs another dim", "fails", "no verdict", "does not run"]
    failure: str | None
    cpu: runs.CpuRun | None = None


@dataclass(frozen=True)
class Comparison:
    zoo: str
    name: str
    before: Version
    after: Version
    fixes: list[Finding]
    """What dpfix rewrote in the functions that the model calls."""
    left: list[Finding]
    """What it still reports in them."""

    @property
    def is_worse(self) -> bool:
        if self.before.verdict in ("passes", "needs another dim"):
            return self.after.verdict not in ("passes", self.before.verdict)
        return bool(self.before.cpu and not self.after.cpu)

    @property
    def changes_outputs(self) -> bool:
        if not (self.before.cpu and self.after.cpu):
            return False
        old, new = self.before.cpu.outputs, self.after.cpu.outputs
        has_same_types = [each.dtype for each in old] == [each.dtype for each in new]
        return not (has_same_types and all(map(np.array_equal, old, new)))

    @property
    def announced(self) -> set[str]:
        return {attribute for fix in self.fixes for attribute in fix["adds_keys"]}

    @property
    def changes_keys(self) -> bool:
        """Whether a key is lost, out of order, or new without having been announced."""
        if not (self.before.cpu and self.after.cpu):
            return False
        old, new = self.before.cpu.keys, self.after.cpu.keys
        return list(old) != [key for key in new if key in old or not new[key] & self.announced]


def compare(zoo: Zoo, names: list[str], cache: Path, executable: Path | None) -> list[Comparison]:
    packages = downloads.packages(cache)
    with TemporaryDirectory() as scratch:
        folders = [
            shutil.copytree(downloads.zoo(name, cache), Path(scratch, name).resolve())
            for name in (zoo.name, *zoo.imports)
        ]
        models = [runs.Model(zoo.name, name, folders, packages) for name in names]
        originals = [_run(model, "before") for model in models]
        files = sorted({path for each in originals if each.cpu for path in each.cpu.lines})
        progress(f"Models: {zoo.name}, applying dpfix to {len(files)} files")
        found = _findings(executable, folders[0], CHECK_JSON, files)
        left = _findings(executable, folders[0], ("apply", "--output-format", "json"), files)
        rewritten = [_run(model, "after") for model in models]
    fixes = [finding for finding in found if finding["fixable"]]
    return [
        Comparison(zoo.name, name, before, after, _met_by(before, fixes), _met_by(after, left))
        for name, before, after in zip(names, originals, rewritten, strict=True)
    ]


def _run(model: runs.Model, when: str) -> Version:
    progress(f"Models: {model.zoo}, {model.name}, {when}")
    try:
        cpu = runs.on_cpu(model)
    except runs.NoResult as error:
        return Version("does not run", str(error))
    try:
        failure = runs.on_replicas(model)
    except runs.NoResult as error:
        return Version("no verdict", str(error), cpu)
    if failure and failure.startswith(runs.LAYOUT):
        return Version("needs another dim", failure, cpu)
    return Version("fails" if failure else "passes", failure, cpu)


def _findings(
    executable: Path | None, folder: Path, arguments: tuple[str, ...], files: list[str]
) -> list[Finding]:
    if not files:
        return []
    if executable:
        return Command((executable, *arguments, *files), folder, (0, 1)).run().findings()
    return dpfix(folder, *arguments, *files).run().findings()


def _met_by(version: Version, findings: list[Finding]) -> list[Finding]:
    lines = version.cpu.lines if version.cpu else {}
    return [finding for finding in findings if finding["line"] in lines.get(finding["path"], ())]
