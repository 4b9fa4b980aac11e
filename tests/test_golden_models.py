"""Runs the golden models: what dpfix flags is broken, and what it writes keeps the contract."""

import os
from zlib import crc32

import pytest
from contract import Case, assert_fails_unless_benign, assert_passes, check_contract, runnable_cases


@pytest.mark.parametrize("case", runnable_cases(), ids=lambda case: case.name)
def test_golden_model(case: Case):
    if not case.findings:
        assert_passes(case.before)
    elif case.is_manual:
        assert_fails_unless_benign(case.before)
    else:
        # Compiling takes longest, and many cases share a form.
        is_sampled = os.environ.get("DPFIX_ALL_CASES") or not crc32(case.name.encode()) % 4
        check_contract(case.before, case.after, compiled=bool(is_sampled))
