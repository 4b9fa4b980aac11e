"""Running a command as a whole process, and taking its time and memory."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
CHECK_JSON = ("check", "--output-format", "json")
DIFF = ("apply", "--diff")

Finding = dict[str, Any]
"""One record of `dpfix check --output-format json`."""


class CannotMeasure(Exception):
    pass


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: str
    seconds: float
    peak_mb: float
    """The resident size of the largest process, workers included."""

    @property
    def has_traceback(self) -> bool:
        return "Traceback (most recent call last)" in self.stderr

    def findings(self) -> list[Finding]:
        return list(json.loads(self.stdout or "[]"))


@dataclass(frozen=True)
class Command:
    arguments: tuple[str | Path, ...]
    folder: Path = CHECKOUT
    statuses: tuple[int, ...] = (0,)
    """The exit statuses that mean the work was done."""
    environment: dict[str, str] = field(default_factory=dict)
    stdin: bytes = b""

    def run(self) -> Result:
        """A command that fails may fail fast, so it must never be taken for a measurement."""
        result = self.attempt()
        if result.status not in self.statuses or result.has_traceback:
            line = shlex.join(map(str, self.arguments))
            raise CannotMeasure(f"`{line}` failed with status {result.status}:\n{result.stderr}")
        return result

    def attempt(self) -> Result:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "DPFIX"))}
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(self.stdin)
            stdin.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(
                self.arguments,
                cwd=self.folder,
                env=inherited | self.environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            stdout.seek(0)
            stderr.seek(0)
            return Result(
                status=process.returncode,
                stdout=stdout.read(),
                stderr=stderr.read().decode(errors="replace"),
                seconds=seconds,
                peak_mb=usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
            )


def dpfix(folder: Path, *arguments: str | Path, shortcuts: bool = True) -> Command:
    """This checkout's code, through the script: `python -m` would import from `folder` too."""
    script = Path(sysconfig.get_path("scripts"), "dpfix")
    if not script.exists():
        raise CannotMeasure("dpfix is not installed in this environment: run `pip install -e .`")
    environment = {"PYTHONPATH": str(CHECKOUT)} | ({} if shortcuts else {"DPFIX_SHORTCUTS": "0"})
    return Command((script, *arguments), folder, (0, 1), environment)
