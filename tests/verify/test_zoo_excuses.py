"""Which failures are put down to guessed inputs."""

import pytest
import torch
from torch import nn

from dpfix.verify import check_replicas
from dpfix.verify.fixing.evidence import harm_to_replicas
from dpfix.verify.records import Record
from dpfix.verify.zoo.building import Plan
from dpfix.verify.zoo.verdicts import judge


class Transposes(nn.Linear):
    def forward(self, x):
        return super().forward(x).T


class Detaches(nn.Linear):
    def forward(self, x):
        return x @ (self.weight.detach() if x.device.index else self.weight)


class Raises(nn.Linear):
    def forward(self, x):
        if x.device.index:
            raise ValueError("the gradient of the loss is not finite")
        return super().forward(x)


@pytest.mark.parametrize(
    ("kind", "status", "reason"),
    [
        (Transposes, "skipped", "`output` does not have the batch first"),
        (Detaches, "skipped", "may be too small"),
        (Raises, "failed", "is not finite"),
    ],
)
def test_an_excuse_follows_from_what_failed(kind, status, reason):
    record = Record(check_replicas(kind(3, 3), torch.randn(4, 3)).failures)
    verdict = judge(record, Plan("net.py", kind.__name__, {}), is_part=False, whole=None)
    assert verdict.status == status and reason in verdict.reason


def test_a_fix_after_which_a_sound_model_needs_an_excuse_is_harmful():
    record = Record(check_replicas(Detaches(3, 3), torch.randn(4, 3)).failures)
    excused = judge(record, Plan("net.py", "Detaches", {}), is_part=False, whole=None).record
    assert "no longer passes" in harm_to_replicas(Record(), excused, [])
    assert not harm_to_replicas(excused, excused, [])
