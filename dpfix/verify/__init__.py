"""Run a model as nn.DataParallel would on two devices. The only package that imports torch."""

from importlib import import_module
from typing import TYPE_CHECKING

from dpfix.verify.results import CannotVerify, Check, Failure, Report

if TYPE_CHECKING:
    from dpfix.verify.checks import assert_replicates, check_replicas, two_devices

__all__ = [
    "CannotVerify",
    "Check",
    "Failure",
    "Report",
    "assert_replicates",
    "check_replicas",
    "two_devices",
]


def __getattr__(name: str) -> object:
    # Importing torch waits for the first use, so that the command can say when it is missing.
    if name in __all__:
        return getattr(import_module("dpfix.verify.checks"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
