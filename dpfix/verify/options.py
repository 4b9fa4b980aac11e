"""What the command line asks of `verify` and `run`. Importing this does not import torch."""

from typing import NamedTuple

from dpfix.report.outcomes import Mode


class Options(NamedTuple):
    mode: Mode = "check"
    """`--fix` is "apply", and `--diff` is "diff"."""
    output_format: str = "full"
    output_file: str | None = None
    dim: int | None = None
    """The batch's dimension, where it is not the wrapper's."""
    jobs: int | None = None
    timeout: float = 60.0
    """The seconds that one model of a folder may take."""
    memory: int = 4000
    """The megabytes that one model of a folder may take."""
    recipes: str | None = None
    """A Python file with arguments and inputs for the models of a folder."""
