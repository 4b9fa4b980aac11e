"""Runs the golden cases that have a calling script, `use()`, without GPUs and on two."""

import pytest
import torch
from contract import FAILED, GOLDEN, Case, _attempt, loaded

from dpfix.verify import two_devices
from dpfix.verify.simulation import SimulatedDevices

CASES = [Case(p) for p in sorted(GOLDEN.glob("*/*/*/before.py")) if b"def use()" in p.read_bytes()]


def on_host(path):
    with loaded(path) as module:
        torch.manual_seed(0)
        return module.use()


def on_two(path):
    with two_devices(SimulatedDevices()):
        return on_host(path)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_golden_script(case):
    assert (_attempt(on_two, case.before) is FAILED) == bool(case.findings)
    if case.findings and not case.is_manual:
        gathered = on_two(case.after)
        before, after = _attempt(on_host, case.before), on_host(case.after)
        assert not isinstance(after, float) or gathered == pytest.approx(after)
        assert before is FAILED or repr(before) == repr(after)
