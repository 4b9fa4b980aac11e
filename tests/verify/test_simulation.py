import io
import threading

import pytest
import torch
from device_rules import ONE_GPU, TWO_GPUS, outcome
from torch import nn
from torch.nn.parallel import replicate, scatter

from dpfix.verify import two_devices
from dpfix.verify.devices import DeviceMismatch, Devices
from dpfix.verify.simulation import SimulatedDevices


@pytest.fixture
def devices():
    with two_devices(SimulatedDevices()) as simulated:
        yield simulated


@pytest.mark.parametrize(("expression", "expected"), {**ONE_GPU, **TWO_GPUS}.items())
def test_device_rule(devices, expression, expected):
    assert outcome(expression) == expected


def test_bare_cuda_means_the_current_device_of_the_thread(devices):
    seen = []
    with torch.cuda.device(1):
        thread = threading.Thread(target=lambda: seen.append(torch.cuda.current_device()))
        thread.start()
        thread.join()
        assert torch.ones(1).cuda().get_device() == 1
        assert torch.ones(1, device="cuda:0").get_device() == 0
    assert seen == [0]
    assert torch.ones(1, device="cuda").get_device() == 0


def test_only_the_first_replica_shares_memory_with_the_original(devices):
    model = nn.BatchNorm1d(2).cuda()
    first, second = replicate(model, [0, 1])
    first.running_mean += 1
    second.running_mean += 10
    assert model.running_mean.tolist() == [1, 1]
    assert (first.weight.get_device(), second.weight.get_device()) == (0, 1)


def test_nested_inputs_are_scattered(devices):
    first, second = scatter({"rows": [torch.arange(3)], "flag": True}, [0, 1])
    assert (first["rows"][0].tolist(), second["rows"][0].tolist()) == ([0, 1], [2])
    assert second["rows"][0].device == torch.device("cuda:1")
    assert second["flag"] is True


def test_checkpoint_loads_onto_a_gpu(devices):
    file = io.BytesIO()
    torch.save(torch.ones(2), file)
    file.seek(0)
    assert torch.load(file, map_location="cuda:1").get_device() == 1


def test_real_devices_keep_the_operands_of_a_mismatch():
    host, elsewhere = torch.ones(2), torch.ones(2, device="meta")
    with Devices():
        with pytest.raises(DeviceMismatch, match="`add` got tensors on cpu and meta"):
            host.add(elsewhere)
        with pytest.raises(RuntimeError, match="must match the size"):
            host.add(torch.ones(3))


def test_torch_is_left_as_it_was():
    before = dict(vars(torch.cuda)), torch.cuda.is_available()
    with two_devices(SimulatedDevices()):
        kept = torch.cuda.is_available
        assert kept()
    assert (dict(vars(torch.cuda)), kept()) == before
