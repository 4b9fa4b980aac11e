"""What the timings ran on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from benchmarks import peers
from benchmarks.commands import CHECKOUT, Command, dpfix
from benchmarks.tables import print_table


def keep_to_two_cores() -> None:
    """Children inherit this, so every tool gets the same two."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def describe() -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    release = dpfix(CHECKOUT, "--version").run().stdout.decode().strip()
    commit = Command(("git", "describe", "--always", "--dirty")).attempt().stdout.decode().strip()
    rows = {
        "Processor": f"{_processor()}, {cores} cores used",
        "Memory": f"{memory / 2**30:.0f} GiB",
        "System": f"{platform.system()} {platform.machine()}",
        "Python": f"{platform.python_implementation()} {platform.python_version()}",
        "Measured": f"{release} {commit}, libcst {version('libcst')}, typer {version('typer')}",
        "Peers": ", ".join(peers.PINS.read_text().split()).replace("==", " "),
    }
    print_table("Hardware and versions", ("Part", "Value"), rows.items())


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return name[1] if name else platform.processor()
