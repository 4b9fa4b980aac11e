"""The replica check: what is tried, in which order, and what counts as a failure."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any
from unittest.mock import patch

import torch
from torch import nn

from dpfix.verify import randomness, recording
from dpfix.verify.devices import Devices
from dpfix.verify.modes import try_mode, unmade
from dpfix.verify.objects import slots
from dpfix.verify.replicas import Call
from dpfix.verify.results import CannotVerify, Check, Failure, Report, Site, listed
from dpfix.verify.simulation import SimulatedDevices
from dpfix.verify.sites import class_site, located, summary
from dpfix.verify.snapshot import Snapshot
from dpfix.verify.trial import Trial
from dpfix.verify.versions import require_version

_active: ContextVar[Devices | None] = ContextVar("devices", default=None)


@contextmanager
def two_devices(devices: Devices | None = None) -> Iterator[Devices]:
    """Provide two GPUs, simulated unless the machine has them.

    Build and check a model inside this if its constructor uses a GPU or asks whether there is one.
    """
    if active := _active.get():
        yield active
        return
    require_version(torch.__version__)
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

    A model that is already wrapped is tried in its wrapper. Raises CannotVerify if it does not run
    on one device with these inputs.
    """
    return check_call(model, Call(inputs, keyword_inputs), ("train", "eval"))


def check_call(model: nn.Module, call: Call, modes: Sequence[str] | None = None) -> Report:
    """Without `modes`, the model is tried as it is, with or without gradients."""
    _require_weights(model)
    with two_devices() as devices, ExitStack() as stack:
        misplaced = _misplaced(model)  # Before the wrapper is given other GPUs.
        wrapper = stack.enter_context(_wrapper(devices, model))
        model, notes = wrapper.module, dict[str, None]()
        checks = [Check("weights are on one device", split_weights(model) or misplaced)]
        for mode in modes or ["train" if model.training else "eval"]:
            if checks[0].failures:
                checks += unmade(mode, "DataParallel refuses the model")
                continue
            has_gradients = mode == "train" if modes else torch.is_grad_enabled()
            with _borrowed(model, call) as found, torch.set_grad_enabled(has_gradients):
                _prepare(wrapper, mode if modes else None)
                has_failed = any(check.failures for check in checks)
                trial = Trial(devices, wrapper, call, found)
                for recorder in recording.active:
                    recorder.note(trial)
                made, noted = try_mode(trial, mode, has_failed)
                checks += made
                notes |= dict.fromkeys(noted)
        return Report(str(devices), tuple(checks), tuple(notes))


@contextmanager
def _wrapper(devices: Devices, model: nn.Module) -> Iterator[nn.DataParallel[nn.Module]]:
    """The model's own wrapper, with two GPUs even if it was made where there were none."""
    if not isinstance(model, nn.DataParallel):
        yield nn.DataParallel(model, devices.ids)
        return
    usual = vars(nn.DataParallel(model.module, devices.ids))
    settings = {name: usual[name] for name in ("device_ids", "output_device", "src_device_obj")}
    settings["dim"] = vars(model).get("dim", 0)
    with patch.dict(vars(model), {} if len(model.device_ids) == 2 else settings):
        yield model


def _prepare(wrapper: nn.DataParallel[nn.Module], mode: str | None) -> None:
    try:
        wrapper.module.to(wrapper.src_device_obj)
        if mode:
            wrapper.module.train(mode == "train")
    except Exception as error:
        raise CannotVerify(f"the model cannot be put on a GPU: {located(error)}") from error


def _require_weights(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise CannotVerify(f"expected an nn.Module, got {type(model).__name__}")
    try:
        weights = (*model.named_parameters(), *model.named_buffers())
    except TypeError as error:  # A Module with `__eq__` has no hash.
        raise CannotVerify(f"PyTorch cannot list the model's weights: {summary(error)}") from error
    for name, tensor in weights:
        if nn.parameter.is_lazy(tensor):
            raise CannotVerify(f"`{name}` is lazy: call the model once, as DataParallel requires")
        if tensor.is_meta:
            raise CannotVerify(f"`{name}` is on the meta device, so it has no values")


def split_weights(model: nn.Module) -> tuple[Failure, ...]:
    """Weights on the host are no failure: moving the model to the first GPU takes them along."""
    children: dict[torch.device, dict[str, None]] = {}
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        children.setdefault(tensor.device, {})[name.rpartition(".")[0] or name] = None
    if sum(device.type != "cpu" for device in children) < 2:
        return ()
    places = [f"{listed(list(names))} on {device}" for device, names in children.items()]
    message = f"DataParallel needs all weights on one device, but found {'; '.join(places)}"
    return (Failure(message, class_site(*nn.Module.modules(model)), "split-model"),)


def _misplaced(model: nn.Module) -> tuple[Failure, ...]:
    """Only the model's own wrapper says where it belongs. One on the host is yet to be moved."""
    if not (isinstance(model, nn.DataParallel) and model.device_ids):
        return ()
    first = torch.device("cuda", model.device_ids[0])
    if all(
        each.device == first or not each.is_cuda for each in (*model.parameters(), *model.buffers())
    ):
        return ()
    return (off_the_first(model.module, first, class_site(*nn.Module.modules(model.module))),)


def off_the_first(model: nn.Module, first: torch.device, site: Site | None) -> Failure:
    weights = (*model.named_parameters(), *model.named_buffers())
    strays = {name: str(each.device) for name, each in weights if each.device != first}
    what = "it is" if len(strays) == len(weights) else f"it has {listed(list(strays))}"
    where = " and ".join(sorted(set(strays.values())))
    message = f"the model is not on the wrapper's first GPU, {first}: {what} on {where}"
    return Failure(message, site, "misplaced-model")


@contextmanager
def _borrowed(model: nn.Module, call: Call) -> Iterator[Snapshot]:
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
        yield found
