"""The zoos and packages that the models need, kept in the cache folder."""

import shutil
import sys
from pathlib import Path

from benchmarks import zoos
from benchmarks.commands import Command
from benchmarks.tables import progress

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def zoo(name: str, cache: Path) -> Path:
    """One zoo, of those with labels or of those that only this part uses."""
    pins = [*zoos.read_table("pins.tsv"), *zoos.read_table("model_pins.tsv")]
    (pin,) = (pin for pin in pins if f"{pin['name']}-{pin['version']}" == name)
    return zoos.fetch_one(pin, cache)


def packages(cache: Path) -> Path:
    """A folder for `sys.path`, so that the environment stays as it is."""
    folder = cache / "model-packages"
    installed = folder / REQUIREMENTS.name
    wanted = f"{REQUIREMENTS.read_text()}# {sys.version}\n"
    if not installed.exists() or installed.read_text() != wanted:
        progress("Installing the models' packages")
        shutil.rmtree(folder, ignore_errors=True)
        pip = (sys.executable, "-m", "pip", "install", "--no-deps")
        Command((*pip, "--target", folder, "-r", REQUIREMENTS)).run()
        installed.write_text(wanted)
    return folder
