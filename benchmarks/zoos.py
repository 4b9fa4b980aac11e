"""Downloading, checking and unpacking the zoos in pins.tsv."""

import csv
import hashlib
import sys
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import CannotMeasure, Command
from benchmarks.tables import progress


def fetch(cache: Path) -> list[Path]:
    return [fetch_one(pin, cache) for pin in read_table("pins.tsv")]


def fetch_one(pin: dict[str, str], cache: Path) -> Path:
    """The folder of a zoo. What is already in the cache is left as it is."""
    archive, folder = cache / "dl" / pin["file"], cache / f"{pin['name']}-{pin['version']}"
    archive.parent.mkdir(parents=True, exist_ok=True)
    if not archive.exists():
        _download(pin, archive)
    if hashlib.sha256(archive.read_bytes()).hexdigest() != pin["sha256"]:
        raise CannotMeasure(f"{archive} does not have the pinned hash: delete it and run again")
    if not folder.exists():
        _unpack(archive, folder)
    return folder


def read_table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _download(pin: dict[str, str], archive: Path) -> None:
    progress(f"Downloading {archive.name}")
    with TemporaryDirectory(dir=archive.parent) as scratch:
        # Given the hash, pip checks an sdist before it runs the setup.py inside.
        requirement = f"{pin['name']}=={pin['version']} --hash=sha256:{pin['sha256']}\n"
        Path(scratch, "pin.txt").write_text(requirement)
        flags = pin["pip_download_flags"].split()
        pip = (sys.executable, "-m", "pip", "download", *flags, "-r", "pin.txt")
        Command(pip, Path(scratch)).run()
        Path(scratch, archive.name).rename(archive)


def _unpack(archive: Path, folder: Path) -> None:
    """The folder appears whole or not at all."""
    with TemporaryDirectory(dir=folder.parent) as scratch:
        unpacked = Path(scratch, "unpacked")
        if archive.suffix == ".whl":
            with zipfile.ZipFile(archive) as wheel:
                wheel.extractall(unpacked)
        else:
            with tarfile.open(archive) as sdist:
                sdist.extractall(unpacked, filter="data")
            (unpacked,) = unpacked.iterdir()
        unpacked.rename(folder)
