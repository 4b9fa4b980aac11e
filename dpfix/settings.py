"""The choices that change what is found and how it is rewritten."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from dpfix.observations import Observation


@dataclass(frozen=True)
class Settings:
    disabled: frozenset[str] = frozenset()
    """Names of the rules that are switched off."""
    entry: frozenset[str] = frozenset()
    """Methods that run on replicas, besides `forward` and `__call__`."""
    registered_lists: Literal["by-name", "module-list"] = "by-name"
    unsafe_fixes: bool = False
    folder: str = ""
    """The named folder that the file was found in, where a module of helpers may be written."""
    shortcuts: bool = True
    """False parses every consulted file whole, to check that sparing functions changes nothing."""
    observations: tuple[Observation, ...] = ()
    """What a run has shown."""


def unknown_choice(kind: str, name: str, choices: Collection[str]) -> str:
    """The message for a name that is none of the choices."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from {', '.join(choices)}"
    return f"unknown {kind} '{name}'. {hint}"
