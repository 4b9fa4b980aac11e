"""`dpfix verify`. Importing this does not import torch."""

import os
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import NamedTuple

from dpfix.report.streams import Stream, printable
from dpfix.verify import findings
from dpfix.verify.options import Options
from dpfix.verify.records import Record
from dpfix.verify.results import CannotVerify, Report
from dpfix.verify.versions import require_torch


class Model(NamedTuple):
    target: str
    inputs: str | None
    shapes: list[str]


def run(model: Model, options: Options) -> int:
    """Print the report. Return 0 if the model replicates, 1 if not, 2 if it could not be run."""
    source, output_format = model.target.rpartition(":")[0], options.output_format
    if options.mode != "check":
        from dpfix.verify.fixing.command import fix_one

        file = source if os.path.isfile(source) else None
        return fix_one(source, file, partial(_record, model, options.dim), options)
    try:
        require_torch("verify")
        from dpfix.verify.overlay import overlaid

        with overlaid():
            report = _verify(model, options.dim)
    except CannotVerify as error:
        Stream(sys.stderr).error(str(error))
        return 2
    if output_format == "full":
        Stream(sys.stdout).line(str(report))
    else:
        outcome = findings.outcome_of(report.failures, source)
        findings.show(outcome, output_format, Stream(sys.stdout))
        for line in report.conclusion():
            Stream(sys.stderr).line(printable(line))
    return 0 if report.passed else 1


def _record(model: Model, dim: int | None, calls: int | None) -> Record:
    """One run for `--fix`."""
    from dpfix.verify.recording import recording

    with recording() as recorder:
        report = _verify(model, dim)
    return recorder.record(report.failures, report.notes)


def _verify(chosen: Model, dim: int | None) -> Report:
    from torch import nn

    from dpfix.verify import checks, randomness, targets

    if bool(chosen.inputs) == bool(chosen.shapes):
        raise CannotVerify("give either --inputs FILE.py:NAME, or --input SHAPE for each argument")
    randomness.seed(0)
    call = targets.random_inputs(chosen.shapes)
    # What the model prints is not part of the report.
    with redirect_stdout(sys.stderr), checks.two_devices() as devices:
        model = targets.load_model(chosen.target)
        if chosen.inputs:
            call = targets.load_inputs(chosen.inputs)
        if dim is not None and isinstance(model, nn.DataParallel):
            model.dim = dim
        elif dim is not None and isinstance(model, nn.Module):
            # This wrapper is ours, so the model is not to blame for being on another GPU.
            placed = model if checks.split_weights(model) else model.cuda(devices.ids[0])
            model = nn.DataParallel(placed, devices.ids, dim=dim)
        return checks.check_replicas(model, *call.args, **call.kwargs)
