"""The golden models and the simulation's device rules, on CUDA. Needs only torch and pytest."""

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


def needs(count):
    reason = f"needs {count} CUDA GPU(s), found {torch.cuda.device_count()}"
    return pytest.mark.skipif(torch.cuda.device_count() < count, reason=reason)


pytestmark = needs(1)
every_pair = pytest.mark.parametrize("ids", [(0, 0), pytest.param((0, 1), marks=needs(2))], ids=str)


def cases_where(condition):
    cases = [case for case in runnable_cases() if condition(case)]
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
    assert outcome(code) == {**ONE_GPU, **TWO_GPUS}[code]


@every_pair
@every_sound_case
def test_sound_model_passes_the_check(case, ids):
    report = verdict(sound_file(case), Devices(ids))
    assert report.passed, str(report)


@every_pair
@every_sound_case
def test_sound_model_trains_with_free_running_threads(case, ids):
    with loaded(sound_file(case)) as module:
        model = build(module).cuda()
        output = torch.nn.DataParallel(model, list(ids))(*inputs(module))
        assert {tensor.get_device() for tensor in tensors_in(output)} == {0}
        if losses := [tensor.sum() for tensor in tensors_in(output) if tensor.requires_grad]:
            sum(losses).backward()
            assert any(parameter.grad is not None for parameter in model.parameters())


@every_sound_case
def test_sound_replica_needs_nothing_of_an_original_on_the_host(case):
    with loaded(sound_file(case)) as module:
        expected = run_on_gpu(module, build(module).cuda())
        torch.testing.assert_close(run_on_gpu(module, replica_of_host_model(module)), expected)


@every_flagged_case
def test_stale_references_fail_on_cuda_as_in_the_simulation(case):
    with two_devices(SimulatedDevices()):
        expected = replica_runs(case.before)
    assert replica_runs(case.before) == expected


@needs(2)
@every_flagged_case
def test_two_gpus_and_the_simulation_agree_on_the_original(case):
    real, simulated = (verdict(case.before, each) for each in (Devices(), SimulatedDevices()))
    assert [check.status for check in real.checks] == [check.status for check in simulated.checks]
