"""The checks of one mode, train or eval: what is tried, and what counts as a failure."""

from collections.abc import Iterator
from dataclasses import replace
from traceback import walk_tb

from torch import nn

from dpfix.verify import gathering, splitting
from dpfix.verify.compare import difference
from dpfix.verify.devices import DeviceMismatch
from dpfix.verify.diagnosis import Diagnosis
from dpfix.verify.replicas import Ran, Replica
from dpfix.verify.results import CannotVerify, Check, Failure, Site, merged
from dpfix.verify.sites import class_site, error_site, located, summary
from dpfix.verify.state import state_failures
from dpfix.verify.trial import Outcome, Trial, flatten

_NAMES = {
    "run": "replicas run",
    "outputs": "outputs equal those on one device",
    "gradients": "gradients equal those on one device",
    "whole": "the gathered output is that of the whole batch",
    "state": "no state is lost",
}
_MOST_LOOKUPS = 10
_Found = dict[str, list[Failure] | str]
"""For each check, its failures, or why it was skipped."""


def unmade(mode: str, reason: str) -> list[Check]:
    return _checks(mode, {}, reason)


def _checks(mode: str, found: _Found, reason: str = "the replicas do not run") -> list[Check]:
    results = {
        key: found.get(key, reason) for key in _NAMES if mode == "train" or key != "gradients"
    }
    return [
        Check(f"{mode}: {_NAMES[key]}", *(((), each) if isinstance(each, str) else (tuple(each),)))
        for key, each in results.items()
    ]


def try_mode(trial: Trial, mode: str, has_failed: bool) -> tuple[list[Check], list[str]]:
    """The checks, and notes. `has_failed` says that the verdict is known already."""
    if failure := _unsplit(trial):
        return _checks(mode, {"run": [failure]}), []
    try:
        single = trial.on_one_device()
    except (Exception, SystemExit) as error:
        # The error may only come of going on past a mismatch, which the replicas then explain.
        if trial.watch.mismatches and (mixed := _mismatches(trial, trial.on_replicas())):
            return _checks(mode, {"run": mixed}), []
        if trial.on_whole_batch() and not _is_from_backward(error):
            message = (
                "forward runs on the whole batch but not on half of it, and DataParallel splits "
                f"every input tensor along dimension {trial.wrapper.dim}; {summary(error)}"
            )
            failure = _miscut(trial, f"forward raised {summary(error)}")
            failure = failure or Failure(message, _site(trial), splitting.RULE)
            return _checks(
                mode, {"run": [replace(failure, site=error_site(error) or failure.site)]}
            ), []
        how = f"fails on a single {trial.devices.kind} too: {located(error)}"
        if has_failed:
            return unmade(mode, how), []
        raise CannotVerify(f"in {mode} mode, the model {how}") from error
    # A lookup of parameters that is to blame is made to work, to see what lies behind it.
    lookups: dict[Site | None, tuple[str, Failure]] = {}
    while True:
        found, notes = _try_replicas(trial, mode, single, list(lookups))
        blamed = {
            each.site: (key, each)
            for key, failures in found.items()
            for each in failures
            if isinstance(each, Failure) and each.rule == "parameter-lookup"
        }
        if blamed.keys() <= lookups.keys() or len(lookups) >= _MOST_LOOKUPS:
            break
        lookups |= blamed
    for key, failure in reversed(lookups.values()):
        others = found.get(key, [])
        found[key] = [failure, *([] if isinstance(others, str) else others)]
    if trial.watch.mismatches and not (has_failed or found["run"]):
        raise CannotVerify(f"in {mode} mode, the model mixes devices, but only without replicas")
    return _checks(mode, found), notes


def _unsplit(trial: Trial) -> Failure | None:
    """Why the inputs do not come apart into two full calls. Raises if that is no fault."""
    try:
        trial.chunks()
    except CannotVerify:
        if failure := _miscut(trial):
            return failure
        raise
    failure = None if _is_customised(trial.wrapper) else splitting.small_batch(trial)
    return failure and (_miscut(trial) or failure)


def _miscut(trial: Trial, symptom: str = "") -> Failure | None:
    return None if _is_customised(trial.wrapper) else splitting.miscut(trial, symptom)


def _is_from_backward(error: BaseException) -> bool:
    return "_backward" in (frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__))


def _try_replicas(
    trial: Trial, mode: str, single: Outcome, lookups: list[Site | None]
) -> tuple[_Found, list[str]]:
    ran = trial.on_replicas(lookups)
    errors = list(_errors(trial, ran))
    if not errors:
        try:
            parallel = trial.outcome_of(ran.replicas)
        except DeviceMismatch as error:
            ran.replicas[-1].watch.note_mismatch(error)
            return {"run": _mismatches(trial, ran)}, []
        except Exception as error:
            message = f"backward through the replicas raised {summary(error)}"
            errors = [Failure(message, error_site(error) or _site(trial))]
    found: _Found = {"run": _nested(trial, [*_mismatches(trial, ran), *errors])}
    if errors:
        return found, []
    diagnosis = _diagnosis(trial, ran.replicas[-1])
    differences = _differences(single, parallel)
    for key, how in differences.items():
        found[key] = [diagnosis.of_difference(how)] if how else []
    if found["run"]:  # What went on past a mismatch may differ for that reason alone.
        for key in differences:
            is_own = [
                each for each in found[key] if getattr(each, "rule", "") == "parameter-lookup"
            ]
            found[key] = found[key] if is_own else "the replicas do not run"
    state = list(state_failures(trial, single, parallel, ran.replicas))
    found["state"] = [each for each in state if isinstance(each, Failure)]
    del parallel
    if any(differences.values()) and not found["run"]:
        unrepeatable = _differences(single, trial.on_one_device())
        for key in filter(unrepeatable.get, differences):
            found[key] = "they vary between seeded runs on one device"
    for key in differences if any(replica.has_waited for replica in ran.replicas) else ():
        if any(isinstance(each, Failure) and not each.rule for each in found[key]):
            found[key] = "the replicas exchange values, so half a batch alone gives others"
    if single.is_backward_random and differences["gradients"] and not differences["outputs"]:
        found["gradients"] = "backward draws random numbers"
    has_values = mode == "eval" and found["outputs"] == [] and not found["state"]
    found["whole"], notes = _gathered(trial, ran, has_values)
    return found, [*notes, *(each for each in state if isinstance(each, str))]


def _site(trial: Trial) -> Site | None:
    return class_site(*nn.Module.modules(trial.model))


def _diagnosis(trial: Trial, replica: Replica) -> Diagnosis:
    return Diagnosis(trial.model, trial.call, replica, trial.start.changes())


def _mismatches(trial: Trial, ran: Ran) -> list[Failure]:
    replicas = [replica for replica in ran.replicas if replica.watch.mismatches]
    found = [each for replica in replicas for each in _diagnosis(trial, replica).of_mismatches()]
    return merged(found, lambda each: each.attribute or (each.site, each.rule))


def _errors(trial: Trial, ran: Ran) -> Iterator[Failure]:
    """What kept the wrapper from giving an output."""
    for replica in (replica for replica in ran.replicas if replica.error):
        assert replica.error
        yield _diagnosis(trial, replica).of_error(replica.error)
        return
    parts = [each for r in ran.replicas for each in gathering.ungatherable(r.output, _site(trial))]
    if ran.error or not _is_customised(trial.wrapper):
        is_mangled = (each for each in parts if " of type str" in each.message)
        yield from dict.fromkeys(parts if ran.error else is_mangled)
    if ran.error and not parts and (failure := _uneven(trial, ran)):
        yield failure
    elif ran.error and not parts:
        step = "gather what forward returns" if ran.replicas else "copy the model"
        rule = gathering.RULE if ran.replicas else None
        yield Failure(f"DataParallel cannot {step}; {summary(ran.error)}", _site(trial), rule)
    elif not ran.replicas:
        raise CannotVerify(f"`{type(trial.wrapper).__name__}` runs its replicas in its own way")


def _uneven(trial: Trial, ran: Ran) -> Failure | None:
    if not ran.replicas or _is_customised(trial.wrapper):
        return None
    shares = [flatten(replica.output) for replica in ran.replicas]
    whole, _ = trial.on_whole_batch() or ({}, False)
    failure = gathering.uneven(shares, whole, trial.wrapper.dim, _site(trial))
    if not failure:
        return None
    symptom, is_padded = failure.message.partition(": ")[0], failure.rule == "shard-length"
    return splitting.miscut(trial, symptom, is_dim_right=is_padded) or failure


def _nested(trial: Trial, failures: list[Failure]) -> list[Failure]:
    """A wrapper inside the model explains whatever goes wrong beneath it."""
    inner = [n for n, m in trial.model.named_modules() if isinstance(m, nn.DataParallel)]
    if not (inner and failures):
        return failures
    message = f"`{inner[0]}` is a DataParallel inside the wrapped model; {failures[0].message}"
    return [Failure(message, failures[0].site, "wrapped-twice", inner[0])]


def _is_customised(wrapper: nn.Module) -> bool:
    """Whether a subclass decides how the batch is split or joined."""
    steps = ("forward", "scatter", "gather")
    return any(getattr(type(wrapper), n) is not getattr(nn.DataParallel, n) for n in steps)


def _differences(first: Outcome, second: Outcome) -> dict[str, str | None]:
    outputs = map(difference, first.outputs, second.outputs)
    return {
        "outputs": next(filter(None, outputs), None),
        "gradients": difference(first.gradients, second.gradients),
    }


def _gathered(trial: Trial, ran: Ran, has_values: bool) -> tuple[list[Failure] | str, list[str]]:
    if _is_customised(trial.wrapper):
        return "the wrapper splits or joins in its own way", []
    gathered = flatten(ran.output)
    if not (result := trial.on_whole_batch()):
        return "one device cannot run the whole batch", []
    whole, is_random = result
    dim = trial.wrapper.dim
    has_values = has_values and not is_random
    failures, notes = gathering.compared(whole, gathered, dim, _site(trial), has_values)
    if failures or splitting.is_suspect(trial):
        shapes = (each.message.partition(": ")[0] for each in failures if each.attribute)
        if cause := _miscut(trial, next(shapes, "")):
            return [cause], notes
    return failures, notes
