"""Checking a model in a worker, and which of its failures stand although its inputs are guessed."""

from contextlib import nullcontext
from typing import Any, Literal, NamedTuple

from torch import nn

from dpfix.report.error_table import OUTPUT_DIMENSION
from dpfix.verify import checks, gathering, recording
from dpfix.verify.options import Options
from dpfix.verify.records import Record
from dpfix.verify.results import Failure
from dpfix.verify.trial import GRADIENT_OF
from dpfix.verify.zoo import building, probing, sandbox
from dpfix.verify.zoo.building import Plan

Status = Literal["passed", "failed", "skipped"]


class Verdict(NamedTuple):
    status: Status
    reason: str = ""
    record: Record = Record()


def skipped(reason: str) -> Verdict:
    return Verdict("skipped", reason, Record(problem=reason))


def check(plan: Plan, options: Options, names: dict[str, Any]) -> Record:
    model, call = building.realise(plan, names)
    dim = plan.recipe.get("dim", options.dim) if is_supplied(plan) else None
    if dim is not None:
        model = model if isinstance(model, nn.DataParallel) else nn.DataParallel(model, [0, 1])
        model.dim = dim
    with nullcontext() if options.mode == "check" else recording.recording() as recorder:
        report = checks.check_replicas(model, *call.args, **call.kwargs)
    if any(sandbox.is_out_of_memory(failure.message) for failure in report.failures):
        raise MemoryError
    return (recorder.record if recorder else Record)(report.failures, report.notes)


def is_supplied(plan: Plan) -> bool:
    return "inputs" in plan.recipe and not plan.part


def judge(record: Record, plan: Plan, *, is_part: bool, whole: Record | None) -> Verdict:
    """`is_part`: it has an owner, or no weights. `whole` is of the model it was taken from."""
    excuses = [
        "" if is_supplied(plan) else _excuse(failure, plan, is_part, whole)
        for failure in record.failures
    ]
    kept = tuple(each for each, excuse in zip(record.failures, excuses, strict=True) if not excuse)
    record = record._replace(failures=kept, excuse=next(filter(None, excuses), ""))
    if kept:
        return Verdict("failed", kept[0].message, record)
    return Verdict("skipped", excuses[0], record) if excuses else Verdict("passed", "", record)


def _excuse(failure: Failure, plan: Plan, is_part: bool, whole: Record | None) -> str:
    """Why the guess may be to blame for a failure, if it may."""
    if failure.rule == gathering.RULE and failure.remedy == OUTPUT_DIMENSION.remedy:
        return f"`{failure.attribute}` does not have the batch first"
    if failure.rule == "batch-split":
        return probing.MIXES
    if failure.rule in (gathering.RULE, "shard-length") and is_part:
        return f"it is a building block, whose output is for its owner: {failure.message}"
    # Batch norm over the few values of a small guess magnifies rounding.
    is_difference = not failure.rule and any(each.is_silent for each in failure.seen)
    if is_difference and GRADIENT_OF in failure.message:
        return f"the guessed inputs may be too small: {failure.message}"
    # Its owner may prepare it for each call, or keep some of its inputs on the host.
    if whole and all(failure.site != each.site for each in whole.failures):
        return f"it is taken from `{plan.expression}`, and does not run apart: {failure.message}"
    return ""
