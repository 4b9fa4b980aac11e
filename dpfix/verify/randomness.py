"""The global random generators, so that two runs can draw the same numbers."""

import random
import sys
from collections.abc import Callable
from functools import partial

import torch


def seed(value: int) -> None:
    random.seed(value)
    torch.default_generator.manual_seed(value)
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        torch.cuda.manual_seed(value)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(value)


def fingerprint() -> object:
    """Something that changes whenever a random number is drawn."""
    states = [torch.get_rng_state()]
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        states += torch.cuda.get_rng_state_all()
    numpy = sys.modules.get("numpy")
    drawn = numpy.random.get_state()[1:3] if numpy else ((), 0)
    return random.getstate(), [state.tolist() for state in states], list(drawn[0]), drawn[1]


def save() -> Callable[[], None]:
    """Return a function that puts the generators, and the current GPU's, back as they are now."""
    undo: list[Callable[[], object]] = [
        partial(random.setstate, random.getstate()),
        partial(torch.set_rng_state, torch.get_rng_state()),
    ]
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        undo.append(partial(torch.cuda.set_rng_state, torch.cuda.get_rng_state()))
    if numpy := sys.modules.get("numpy"):
        undo.append(partial(numpy.random.set_state, numpy.random.get_state()))

    def restore() -> None:
        for step in undo:
            step()

    return restore
