"""The golden models and the simulation's device rules, on CUDA. Needs only torch and pytest.

Without a GPU a sample runs against the simulation, so that only CUDA itself stays untried.
"""

import os
from contextlib import nullcontext
from importlib import import_module
from unittest.mock import patch

import pytest
import torch
from contract import Case, build, inputs, loaded, runnable_cases
from device_rules import ONE_GPU, TWO_GPUS, outcome
from torch.nn.parallel import replicate, scatter

from dpfix.verify import check_replicas, two_devices
from dpfix.verify.devices import Devices
from dpfix.verify.objects import tensors_in
from dpfix.verify.simulation import SimulatedDevices

GPUS = torch.cuda.device_count()


def needs(count):
    return pytest.mark.skipif(0 < GPUS < count, reason=f"needs {count} CUDA GPUs, found {GPUS}")


def gpus(ids=(0, 1)):
    return Devices(ids) if GPUS else SimulatedDevices(ids)


def at_hand():
    """For code that uses the GPUs directly."""
    return nullcontext() if GPUS else two_devices(SimulatedDevices())


every_pair = pytest.mark.parametrize("ids", [(0, 0), pytest.param((0, 1), marks=needs(2))], ids=str)


def cases_where(condition):
    cases = [case for case in runnable_cases() if condition(case)]
    cases = cases if GPUS or os.environ.get("DPFIX_ALL_CASES") else cases[::20]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


every_sound_case = cases_where(lambda case: not case.is_manual)
every_flagged_case = cases_where(lambda case: case.findings)


def sound_file(case: Case):
    return case.after if case.findings else case.before


def verdict(path, devices):
    with two_devices(devices), loaded(path) as module:
        return check_replicas(build(module), *inputs(module))


def run_on_gpu(module, model):
    (args,) = scatter(inputs(module), [0])
    torch.manual_seed(0)
    return model(*args)


def replica_of_host_model(module):
    """A replica on the GPU, for which any reference to the original leads to another device."""

    def copy_to_gpu(tensors, devices, detach=False):
        return [[tensor.cuda() for tensor in tensors]]

    source = import_module("torch.nn.parallel.replicate")
    with patch.object(source, "_broadcast_coalesced_reshape", copy_to_gpu):
        return replicate(build(module).cpu(), [0])[0]


def replica_runs(path) -> bool:
    with loaded(path) as module:
        replica = replica_of_host_model(module)
        try:
            run_on_gpu(module, replica)
        except Exception:
            return False
    return True


@pytest.mark.parametrize("code", [*ONE_GPU, *(pytest.param(c, marks=needs(2)) for c in TWO_GPUS)])
def test_cuda_follows_the_simulated_rule(code):
    with at_hand():
        assert outcome(code) == {**ONE_GPU, **TWO_GPUS}[code]


@every_pair
@every_sound_case
def test_sound_model_passes_the_check(case, ids):
    report = verdict(sound_file(case), gpus(ids))
    assert report.passed, str(report)


@every_pair
@every_sound_case
def test_sound_model_trains_with_free_running_threads(case, ids):
    with at_hand(), loaded(sound_file(case)) as module:
        model = build(module).cuda()
        output = torch.nn.DataParallel(model, list(ids))(*inputs(module))
        assert {tensor.get_device() for tensor in tensors_in(output)} == {0}
        if losses := [tensor.sum() for tensor in tensors_in(output) if tensor.requires_grad]:
            sum(losses).backward()
            assert any(parameter.grad is not None for parameter in model.parameters())


@every_sound_case
def test_sound_replica_needs_nothing_of_an_original_on_the_host(case):
    with at_hand(), loaded(sound_file(case)) as module:
        expected = run_on_gpu(module, build(module).cuda())
    with at_hand(), loaded(sound_file(case)) as module:  # A build may have changed a global.
        torch.testing.assert_close(run_on_gpu(module, replica_of_host_model(module)), expected)


@every_flagged_case
def test_stale_references_fail_on_cuda_as_in_the_simulation(case):
    with two_devices(SimulatedDevices()):
        expected = replica_runs(case.before)
    with at_hand():
        assert replica_runs(case.before) == expected


@needs(2)
@every_flagged_case
def test_two_gpus_and_the_simulation_agree_on_the_original(case):
    real, simulated = (verdict(case.before, each) for each in (gpus(), SimulatedDevices()))
    assert [check.status for check in real.checks] == [check.status for check in simulated.checks]
