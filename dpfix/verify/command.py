"""`dpfix verify`. Importing this does not import torch."""

import sys
from contextlib import redirect_stdout

from dpfix.report.streams import Stream
from dpfix.verify.results import CannotVerify, Report


def run(target: str, inputs: str | None, shapes: list[str]) -> int:
    """Print the report. Return 0 if the model replicates, 1 if not, 2 if it could not be run."""
    try:
        with redirect_stdout(sys.stderr):  # What the model prints is not part of the report.
            report = _verify(target, inputs, shapes)
    except CannotVerify as error:
        Stream(sys.stderr).error(str(error))
        return 2
    Stream(sys.stdout).line(str(report))
    return 0 if report.passed else 1


def _verify(target: str, inputs: str | None, shapes: list[str]) -> Report:
    try:
        import torch  # noqa: F401
    except ImportError:
        raise CannotVerify("verify needs PyTorch: pip install 'dpfix[verify]'") from None
    from dpfix.verify import checks, randomness, targets

    if bool(inputs) == bool(shapes):
        raise CannotVerify("give either --inputs FILE.py:NAME, or --input SHAPE for each argument")
    randomness.seed(0)
    call = targets.random_inputs(shapes)
    with checks.two_devices():
        model = targets.load_model(target)
        if inputs:
            call = targets.load_inputs(inputs)
        return checks.check_replicas(model, *call.args, **call.kwargs)
