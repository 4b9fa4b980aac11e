"""The tools that dpfix is timed against. TorchFix needs an old libcst, so they live apart."""

import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import Command
from benchmarks.tables import progress

PINS = Path(__file__).with_name("peers.txt")


@dataclass(frozen=True)
class Peers:
    """Commands that read a folder and write nothing."""

    scripts: Path

    def django_upgrade(self, folder: Path) -> Command:
        """Under `xargs -P2`, with its files split evenly, so that both processes end together."""
        files = sorted(bytes(path.relative_to(folder)) for path in folder.rglob("*.py"))
        halves = f"-n{(len(files) + 1) // 2}"
        return Command(
            ("xargs", "-0", "-P2", halves, self.scripts / "django-upgrade", "--check"),
            folder,
            stdin=b"\0".join(files[::2] + files[1::2]),
        )

    def torchfix(self, folder: Path) -> Command:
        return Command((self.scripts / "torchfix", "-j", "2", "."), folder)


def install(cache: Path) -> Peers:
    environment = cache / "peers"
    installed = environment / PINS.name
    wanted = f"{PINS.read_text()}# {sys.version}\n"
    if not installed.exists() or installed.read_text() != wanted:
        progress("Installing the peers")
        Command((sys.executable, "-m", "venv", "--clear", environment)).run()
        Command((environment / "bin/python", "-m", "pip", "install", "-r", PINS)).run()
        installed.write_text(wanted)
    return Peers(environment / "bin")
