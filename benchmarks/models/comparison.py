"""A zoo's models before and after `dpfix apply` and `--fix`, which are run on a copy."""

import pickle
import re
import shutil
from dataclasses import dataclass, replace
from functools import partial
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
    applied: Version
    after: Version
    """After `dpfix verify --fix` too, if any model of its zoo still failed."""
    fixes: list[Finding]
    """What dpfix rewrote in the functions that the model calls."""
    left: list[Finding]
    """What it still reports in them."""
    added_by_runs: set[str]
    """The attributes for which `--fix` has announced new keys."""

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
        is_alike = [(e.dtype, e.shape) for e in old] == [(e.dtype, e.shape) for e in new]
        # A constructor that solves least squares does not repeat its last bit.
        return not (is_alike and all(map(partial(np.allclose, rtol=0, atol=1e-7), old, new)))

    @property
    def announced(self) -> set[str]:
        return {
            attribute for fix in self.fixes for attribute in fix["adds_keys"]
        } | self.added_by_runs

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
        applied = [_run(model, "after apply") for model in models]
        failing = [m for m, each in zip(models, applied, strict=True) if each.verdict == "fails"]
        added = {name for model in ([] if executable else failing) for name in _fix(model)}
        fixed = [_run(model, "after --fix") for model in models] if failing else applied
    fixes = [finding for finding in found if finding["fixable"]]
    return [
        Comparison(zoo.name, name, old, new, last, _met_by(old, fixes), _met_by(new, left), added)
        for name, old, new, last in zip(names, originals, applied, fixed, strict=True)
    ]


def _fix(model: runs.Model) -> list[str]:
    """Run `dpfix verify --fix`, and give the attributes that it says gain keys."""
    progress(f"Models: {model.zoo}, {model.name}, --fix")
    target = "benchmarks.models.target"
    command = dpfix(model.folders[0], "verify", f"{target}:build", "--inputs", f"{target}:inputs")
    environment = command.environment | {runs.VARIABLE: pickle.dumps(model).hex()}
    result = replace(
        command, arguments=(*command.arguments, "--fix"), environment=environment
    ).run()
    progress(result.stderr + result.stdout.decode())
    return re.findall(r"^  \S+: (\w+\.\w+)$", result.stderr, re.MULTILINE)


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
