"""The Python 3.7 environment, kept in the cache folder."""

import shutil
from pathlib import Path

from benchmarks.commands import CannotMeasure, Command
from benchmarks.tables import progress

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def install(cache: Path, python: str) -> Path:
    """Return its interpreter. `python` is needed only to make it."""
    environment = cache / "old-torch"
    interpreter, installed = environment / "bin/python", environment / REQUIREMENTS.name
    wanted = REQUIREMENTS.read_text()
    if not (interpreter.exists() and installed.exists() and installed.read_text() == wanted):
        base = _find(python)
        progress("Installing torch 1.7.1")
        Command((base, "-m", "venv", "--clear", environment)).run()
        Command((interpreter, "-m", "pip", "install", "--no-deps", "-r", REQUIREMENTS)).run()
        installed.write_text(wanted)
    return interpreter


def _find(python: str) -> Path:
    """Being on PATH is not enough: a version manager's shim may refuse to run."""
    if found := shutil.which(python):
        path = Path(found).absolute()
        if Command((path, "--version")).attempt().stdout.startswith(b"Python 3.7."):
            return path
    raise CannotMeasure(f"`{python}` is not a working Python 3.7: name one with --python")
