"""Which PyTorch the simulation works with. Importing this does not import torch."""

import re

from dpfix.verify.results import CannotVerify

OLDEST = (2, 4)


def require_torch(command: str) -> None:
    try:
        import torch
    except ImportError:
        raise CannotVerify(f"{command} needs PyTorch: pip install 'dpfix[verify]'") from None
    require_version(torch.__version__)


def require_version(version: str) -> None:
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
        oldest = ".".join(map(str, OLDEST))
        raise CannotVerify(
            f"running a model needs PyTorch {oldest} or newer, and this is {version}. "
            "`check` and `apply` work with any"
        )
