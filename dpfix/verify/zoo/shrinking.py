"""Other defaults for a model or its configuration: small, without downloads, and for a GPU."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from dpfix.verify.objects import has_own_state

WIDTH = 64
GPU_SWITCH = r"((use|is|on)_?)?(cuda|gpu)"
_VOCABULARY = 512
_DEPTHS = {r"(^|_)(n|num)_?\w*(layers?|blocks)$|_layers$|(^|_)depths?$|^layers$": 2}
_WIDTHS = {
    r"(token|pad|bos|eos|mask)\w*_(id|idx|index)$": _VOCABULARY - 1,
    r"vocab|num_tokens": _VOCABULARY,
    r"heads?$": 2,
    r"(head|rope|rotary|kv)_?(dim|size|channels)$|^d_(kv|head)$|^dim_head$": WIDTH // 2,
    r"per_tok|top_?k": 2,
    r"experts$": 4,
    r"(^|_)(dim|width|rank)$|^(d|dim)_|^n_(embd|inner)$"
    r"|(hidden|embed|embedding|intermediate|ffn|mlp|projection)_?size$": WIDTH,
}
LEVELS: tuple[dict[str, int], ...] = ({**_DEPTHS, **_WIDTHS}, _DEPTHS, {})
"""The largest value for each kind of name. A later level changes less, so more models accept it."""


def suitable(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """In place of those defaults that fetch weights, or that tell a model it is on the host."""
    found: dict[str, Any] = {}
    for name, value in defaults.items():
        if "pretrain" in name and value is True:
            found[name] = False
        elif re.search(r"pretrain|(^|_)weights(_|$)", name) and isinstance(value, str | Enum):
            found[name] = None
        elif name == "device" and str(value) == "cpu":
            found[name] = "cuda"
        elif re.fullmatch(GPU_SWITCH, name) and value is False:
            found[name] = True
    return found


def smaller(defaults: Mapping[str, Any], level: int) -> dict[str, Any]:
    """Those of the defaults that can be made smaller, with their new values."""
    found: dict[str, Any] = {}
    for name, value in defaults.items():
        most = next((n for key, n in LEVELS[level].items() if re.search(key, name)), None)
        if most and type(value) is int and value > most:
            # Special tokens stay apart from each other.
            found[name] = most - value % 97 if most == _VOCABULARY - 1 else most
        elif "depth" in name and most and isinstance(value, list | tuple):
            found[name] = type(value)(min(n, most) if type(n) is int else n for n in value)
    return found


def small(kind: Callable[..., Any], level: int) -> Any:
    """An instance of a configuration class, with smaller defaults, also in those that it holds."""
    return _shrunk(kind(), level)


def _shrunk(usual: Any, level: int) -> Any:
    names = list(inspect.signature(type(usual)).parameters)
    if dataclasses.is_dataclass(usual):
        names += [field.name for field in dataclasses.fields(usual) if field.init]
    values = {name: getattr(usual, name, None) for name in names}
    changes = smaller(values, level) | suitable(values)
    for name, value in values.items() if LEVELS[level] else ():
        is_kin = has_own_state(value) and type(value).__mro__[-2] is type(usual).__mro__[-2]
        if is_kin or (has_own_state(value) and dataclasses.is_dataclass(value)):
            changes[name] = _shrunk(value, level)
    return type(usual)(**changes) if changes else usual
