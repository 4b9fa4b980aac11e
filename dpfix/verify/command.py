"""`dpfix verify`. Importing this does not import torch."""

import sys
from contextlib import redirect_stdout

from dpfix.report.streams import Stream, printable
from dpfix.verify import findings
from dpfix.verify.results import CannotVerify, Report
from dpfix.verify.versions import require_torch


def run(
    target: str,
    inputs: str | None,
    shapes: list[str],
    dim: int | None = None,
    output_format: str = "full",
) -> int:
    """Print the report. Return 0 if the model replicates, 1 if not, 2 if it could not be run."""
    try:
        with redirect_stdout(sys.stderr):  # What the model prints is not part of the report.
            report = _verify(target, inputs, shapes, dim)
    except CannotVerify as error:
        Stream(sys.stderr).error(str(error))
        return 2
    if output_format == "full":
        Stream(sys.stdout).line(str(report))
    else:
        outcome = findings.outcome_of(report.failures, target.rpartition(":")[0])
        findings.show(outcome, output_format, Stream(sys.stdout))
        for line in report.conclusion():
            Stream(sys.stderr).line(printable(line))
    return 0 if report.passed else 1


def _verify(target: str, inputs: str | None, shapes: list[str], dim: int | None) -> Report:
    require_torch("verify")
    from torch import nn

    from dpfix.verify import checks, overlay, randomness, targets

    if bool(inputs) == bool(shapes):
        raise CannotVerify("give either --inputs FILE.py:NAME, or --input SHAPE for each argument")
    randomness.seed(0)
    call = targets.random_inputs(shapes)
    with overlay.overlaid(), checks.two_devices() as devices:
        model = targets.load_model(target)
        if inputs:
            call = targets.load_inputs(inputs)
        if dim is not None and isinstance(model, nn.DataParallel):
            model.dim = dim
        elif dim is not None and isinstance(model, nn.Module):
            model = nn.DataParallel(model, devices.ids, dim=dim)
        return checks.check_replicas(model, *call.args, **call.kwargs)
