"""A verdict is true of what DataParallel gives, and one run names every hazard on its path."""

import json
import sys
import threading
from pathlib import Path

import pytest
import torch
from contract import verify_file
from torch import nn

from dpfix.verify import CannotVerify, check_replicas, command, trial, two_devices
from dpfix.verify.options import Options
from dpfix.verify.versions import require_version

VERDICTS = Path(__file__).parent / "verdicts"
SHIFT = torch.ones(3)


class Net(nn.Module):
    def __init__(self, step, **attributes):
        super().__init__()
        self.fc, self.step = nn.Linear(3, 3), step
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x, *others):
        return self.step(self, x, *others)


def check(step, *others, **attributes):
    torch.manual_seed(0)
    with two_devices():
        made = {name: make() for name, make in attributes.items()}
        return check_replicas(Net(step, **made), torch.randn(4, 3), *others)


def blamed(report):
    return [(failure.rule, failure.attribute) for failure in report.failures]


@pytest.mark.parametrize("path", sorted(VERDICTS.glob("*/*.py")), ids=lambda path: path.stem)
def test_verdict(path):
    report = verify_file(path)
    assert report.passed == (path.parent.name == "pass"), str(report)
    assert all(failure.site.path == str(path) for failure in report.failures)


def many_hazards(self, x):
    device = next(self.parameters()).device
    h = self.layers[0](x) + torch.ones(3, device=device)
    scale = self.scale.exp() * self.bias.item()
    h = h * scale + SHIFT
    h = h + torch.arange(3)
    return h + torch.zeros(3, device=self.device)


def test_one_run_names_every_hazard_and_no_neighbour():
    report = check(
        many_hazards,
        layers=lambda: [nn.Linear(3, 3).cuda()],
        scale=lambda: torch.ones(3).cuda(),
        bias=lambda: torch.ones(1).cuda(),
        device=lambda: "cuda:0",
    )
    assert set(blamed(report)) == {
        ("parameter-lookup", "parameters()"),
        ("module-container", "layers[0]"),
        ("plain-tensor", "scale"),
        ("plain-tensor", "SHIFT"),
        ("host-tensor", None),
        ("fixed-device", "device"),
    }
    assert all(failure.advice for failure in report.failures)


def test_a_list_is_paired_with_the_wrong_samples():
    report = check(
        lambda m, x, k: torch.stack([row * n for row, n in zip(x, k, strict=False)]), [1, 2, 3, 4]
    )
    assert blamed(report) == [("batch-split", None)]


def test_noise_exempts_values_but_not_shapes():
    assert check(lambda m, x: m.fc(x) + torch.randn_like(x)).passed
    report = check(lambda m, x: (m.fc(x) + torch.randn_like(x)).t())
    assert blamed(report) == [("ungatherable-output", "output")]


def test_one_loss_for_each_gpu_is_a_note():
    report = check(lambda m, x: m.fc(x).sum())
    assert report.passed
    assert "once for each GPU" in str(report)


def keeps_for_inspection(self, x):
    self.last = x.detach()
    return self.fc(x)


def test_state_that_is_only_kept_is_a_note():
    report = check(keeps_for_inspection)
    assert report.passed
    assert report.notes[0].startswith("`last` is updated on the replica")


def test_a_nested_wrapper_fails():
    report = check(lambda m, x: m.inner(x), inner=lambda: nn.DataParallel(nn.Linear(3, 3)))
    assert blamed(report) == [("wrapped-twice", "inner")]


def test_sparse_tensors_replicate():
    class Graph(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("links", torch.eye(3).to_sparse())
            self.embed = nn.Embedding(3, 3, sparse=True)

        def forward(self, ids):
            return torch.sparse.mm(self.links, self.embed(ids).t()).t()

    report = check_replicas(Graph(), torch.tensor([0, 1, 2, 1]))
    assert report.passed, str(report)


def test_an_exit_in_forward_is_no_pass():
    with pytest.raises(CannotVerify, match="SystemExit"):
        check(lambda m, x: sys.exit(0))
    report = check(lambda m, x: sys.exit(0) if x.get_device() else m.fc(x))
    assert "SystemExit" in report.failures[0].message


def test_a_list_named_modules_is_a_failure():
    report = check(lambda m, x: m.fc(x), modules=list)
    assert "cannot copy the model" in report.failures[0].message


def test_a_replica_that_hangs_meets_a_time_limit(monkeypatch):
    def wait(self, x):
        while x.get_device() == 1:
            threading.Event().wait(0.01)
        return self.fc(x)

    monkeypatch.setattr(trial, "LEAST_SECONDS", 0.3)
    failure = check(wait).failures[0]
    assert "took far longer" in failure.message
    assert failure.site.path == __file__


def test_a_wrapper_really_replicates_in_the_simulation():
    with two_devices():
        model = nn.DataParallel(Net(lambda m, x: x * 0 + x.get_device()).cuda(), output_device=1)
        output = model(torch.ones(4, 3))
        assert (output.get_device(), output[:, 0].tolist()) == (1, [0, 0, 1, 1])


def test_an_old_torch_is_refused():
    require_version("2.4.1+cpu")
    with pytest.raises(CannotVerify, match=r"needs PyTorch 2\.4 or newer, and this is 2\.3\.1"):
        require_version("2.3.1")


def test_the_command_takes_a_dimension_and_a_format(capsys):
    model = command.Model(f"{VERDICTS / 'fail' / 'cut_along_time.py'}:build", None, ["6x4x4"])
    assert command.run(model, Options(output_format="json")) == 1
    (finding,) = json.loads(capsys.readouterr().out)
    assert (finding["rule"], finding["line"], finding["fixable"]) == ("batch-split", 12, False)
    assert command.run(model, Options(dim=1)) == 0


BARRIER, MEANS = threading.Barrier(2), {}


def exchanges(self, x):
    if not (self.training and hasattr(self, "_is_replica")):
        return self.fc(x)
    MEANS[x.get_device()] = x.mean().item()
    BARRIER.wait()
    return self.fc(x - sum(MEANS.values()))


def test_replicas_may_exchange_values():
    report = check(exchanges)
    assert report.passed, str(report)
    assert "the replicas exchange values" in str(report)
