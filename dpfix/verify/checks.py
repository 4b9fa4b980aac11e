"""The replica check: what is tried, in which order, and what counts as a failure."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import nn

from dpfix.verify import randomness
from dpfix.verify.compare import difference
from dpfix.verify.devices import DeviceMismatch, Devices
from dpfix.verify.diagnosis import Diagnosis
from dpfix.verify.objects import slots
from dpfix.verify.replicas import Call, Replica
from dpfix.verify.results import CannotVerify, Check, Failure, Report, listed
from dpfix.verify.simulation import SimulatedDevices
from dpfix.verify.sites import class_site, error_site, located, summary
from dpfix.verify.snapshot import Snapshot
from dpfix.verify.state import state_failures
from dpfix.verify.trial import Outcome, Trial

_active: ContextVar[Devices | None] = ContextVar("devices", default=None)


@contextmanager
def two_devices(devices: Devices | None = None) -> Iterator[Devices]:
    """Provide two GPUs, simulated unless the machine has them.

    Build and check a model inside this if its constructor uses a GPU or asks whether there is one.
    """
    if active := _active.get():
        yield active
        return
    devices = devices or (Devices() if torch.cuda.device_count() > 1 else SimulatedDevices())
    token = _active.set(devices)
    try:
        with devices.installed():
            yield devices
    finally:
        _active.reset(token)


def assert_replicates(model: nn.Module, /, *inputs: Any, **keyword_inputs: Any) -> None:
    """Raise AssertionError, with the report, unless the model works under nn.DataParallel."""
    __tracebackhide__ = True
    report = check_replicas(model, *inputs, **keyword_inputs)
    if not report.passed:
        raise AssertionError(str(report))


def check_replicas(model: nn.Module, /, *inputs: Any, **keyword_inputs: Any) -> Report:
    """Run the model on two devices and on one, and leave it as it was.

    Raises CannotVerify if it does not run on one device with these inputs.
    """
    if isinstance(model, nn.DataParallel):
        model = model.module
    _require_weights(model)
    call = Call(inputs, keyword_inputs)
    with two_devices() as devices:
        checks = [Check("weights are on one device", _split_weights(model))]
        for mode in ("train", "eval"):
            if checks[0].failures:
                checks += _checks(mode, {}, skipped="DataParallel refuses the model")
            else:
                with _borrowed(model, call), torch.set_grad_enabled(mode == "train"):
                    checks += _try_mode(devices, model, call, mode, checks)
        return Report(str(devices), tuple(checks))


def _require_weights(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise CannotVerify(f"expected an nn.Module, got {type(model).__name__}")
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if nn.parameter.is_lazy(tensor):
            raise CannotVerify(f"`{name}` is lazy: call the model once, as DataParallel requires")
        if tensor.is_meta:
            raise CannotVerify(f"`{name}` is on the meta device, so it has no values")


def _split_weights(model: nn.Module) -> tuple[Failure, ...]:
    """Weights on the host are no failure: moving the model to the first GPU takes them along."""
    children: dict[torch.device, dict[str, None]] = {}
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        children.setdefault(tensor.device, {})[name.rpartition(".")[0] or name] = None
    if sum(device.type != "cpu" for device in children) < 2:
        return ()
    places = [f"{listed(list(names))} on {device}" for device, names in children.items()]
    message = f"DataParallel needs all weights on one device, but found {'; '.join(places)}"
    return (Failure(message, class_site(*model.modules()), "split-model"),)


@contextmanager
def _borrowed(model: nn.Module, call: Call) -> Iterator[None]:
    """Let the model be moved and run, quietly, and then put everything back."""
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.callback(randomness.save())
        for slot in slots(model):
            if isinstance(slot.value, torch.Generator):
                stack.callback(slot.value.set_state, slot.value.get_state())
        found = Snapshot(model, call)
        stack.callback(found.restore)
        for tensor in found.tensors:
            if tensor.is_leaf:
                tensor.grad = None
        yield


def _checks(mode: str, made: dict[str, Check], skipped: str = "") -> list[Check]:
    """A mode's checks in order. Those that are not among `made` were `skipped`."""
    names = {
        "run": "replicas run",
        "outputs": "outputs equal those on one device",
        **({"gradients": "gradients equal those on one device"} if mode == "train" else {}),
        "state": "no state is lost",
    }
    results = [(name, made.get(key, Check("", skipped=skipped))) for key, name in names.items()]
    return [Check(f"{mode}: {name}", each.failures, each.skipped) for name, each in results]


def _try_mode(
    devices: Devices, model: nn.Module, call: Call, mode: str, earlier: list[Check]
) -> list[Check]:
    def broken(failure: Failure) -> list[Check]:
        return _checks(mode, {"run": Check("", (failure,))}, "the replicas do not run")

    try:
        model.to(torch.device("cuda", devices.ids[0]))
        model.train(mode == "train")
    except Exception as error:
        raise CannotVerify(f"the model cannot be put on a GPU: {located(error)}") from error
    trial = Trial(devices, model, call)
    trial.chunks()
    single = None
    try:
        single = trial.on_one_device()
    except DeviceMismatch:
        pass  # The replicas will meet it too, and they keep the record that explains it.
    except (Exception, SystemExit) as error:
        if trial.runs_on_whole_batch():
            message = (
                "forward runs on the whole batch but not on half of it, and DataParallel splits "
                f"every input tensor along its first dimension; {summary(error)}"
            )
            return broken(Failure(message, error_site(error)))
        how = f"fails on a single {devices.kind} too: {located(error)}"
        if any(check.failures for check in earlier):
            return _checks(mode, {}, how)
        raise CannotVerify(f"in {mode} mode, the model {how}") from error

    replicas, outside = trial.on_replicas()
    for replica in replicas:
        if replica.error:
            return broken(_diagnosis(trial, replica).of_error(replica.error))
    if outside:
        step = "gather what forward returns" if replicas else "copy the model"
        message = f"DataParallel cannot {step}; {summary(outside)}"
        return broken(Failure(message, class_site(*model.modules())))
    if single is None:
        raise CannotVerify(f"in {mode} mode, the model mixes devices, but only without replicas")
    try:
        parallel = trial.outcome_of(replicas)
    except Exception as error:
        site = error_site(error) or class_site(*model.modules())
        return broken(Failure(f"backward through the replicas raised {summary(error)}", site))
    return _checks(mode, _compare(trial, single, parallel, replicas))


def _diagnosis(trial: Trial, replica: Replica) -> Diagnosis:
    return Diagnosis(trial.model, trial.call, replica, trial.start.changes())


def _differences(first: Outcome, second: Outcome) -> dict[str, str | None]:
    outputs = map(difference, first.outputs, second.outputs)
    return {
        "outputs": next(filter(None, outputs), None),
        "gradients": difference(first.gradients, second.gradients),
    }


def _compare(
    trial: Trial, single: Outcome, parallel: Outcome, replicas: list[Replica]
) -> dict[str, Check]:
    made = dict.fromkeys(("run", "outputs", "gradients"), Check(""))
    differences = {key: how for key, how in _differences(single, parallel).items() if how}
    for key, how in differences.items():
        made[key] = Check("", (_diagnosis(trial, replicas[-1]).of_difference(how),))
    made["state"] = Check("", tuple(state_failures(trial, single, parallel, replicas)))
    if differences:
        unrepeatable = _differences(single, trial.on_one_device())
        for key in filter(unrepeatable.get, differences):
            made[key] = Check("", skipped="they vary between seeded runs on one device")
    return made
