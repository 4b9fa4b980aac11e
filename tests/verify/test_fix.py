"""`--fix`: what a run shows is rewritten within the contract, and what does harm is dropped."""

import shutil
import signal
from pathlib import Path

import pytest
from contract import GOLDEN, check_contract

from dpfix.verify import command
from dpfix.verify.fixing.search import Rounds
from dpfix.verify.options import Options

OBSERVED = sorted((Path(__file__).parent / "observed").glob("*.py"))
NET = """\
import os
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        {store}

    def forward(self, x):
        return {result}

def build():
    return Net()

def inputs():
    return (torch.randn(4, 4),)
{rest}"""
HIDDEN = 'vars(self)["sh" + "ift"] = torch.ones(4, device="cuda:0")'
LOOSE = "self.layers = [nn.Linear(4, 4).cuda() for _ in range(2)]"


@pytest.fixture
def fix(tmp_path, monkeypatch, capfd):
    """Runs `verify --fix` on a text, and gives the status, all that was said, and the new text."""
    (folder := tmp_path / "fixed").mkdir()
    monkeypatch.chdir(folder)
    handlers = {
        each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }

    def run(text):
        Path("model.py").write_text(text)
        model = command.Model("model.py:build", "model.py:inputs", [])
        status = command.run(model, Options("apply"))
        return status, "".join(capfd.readouterr()), Path("model.py").read_text()

    yield run
    for each, handler in handlers.items():
        signal.signal(each, handler)


def net(store, result, rest=""):
    return NET.format(store=store, result=result, rest=rest)


def golden(name):
    (path,) = GOLDEN.glob(f"*/*/{name}/before.py")
    return path


def assert_keeps_the_contract(path, tmp_path):
    (original := tmp_path / "original" / "fixed").mkdir(parents=True)
    before = Path(shutil.copy(path, original))
    check_contract(before, Path("model.py").resolve(), compiled=False)


@pytest.mark.parametrize("path", OBSERVED, ids=lambda path: path.stem)
def test_what_the_source_does_not_show(fix, path, tmp_path):
    status, said, _ = fix(path.read_text())
    assert status == 0, said
    assert "Proved by the run" in said and "Not reached" not in said
    assert_keeps_the_contract(path, tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "device_first_of_ids",
        "forward_saved_first",
        "global_teacher",
        "in_a_stored_lambda",
        "one_hot_by_scatter",
        "optional_loss_weight",
        "record_beside_layers",
        "state_of_an_lstm",
        "whole_list_is_joined",
    ],
)
def test_the_run_alone_finds_a_form(fix, name, monkeypatch, tmp_path):
    monkeypatch.setattr(Rounds, "_from_source", lambda search: iter(()))
    status, said, _ = fix(golden(name).read_text())
    assert status == 0, said
    assert_keeps_the_contract(golden(name), tmp_path)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("changed_in_place", "changes it in place"),
        ("filter_on_requires_grad", "would give a wrong result"),
        ("helper_logs_its_calls", "changes it in place"),
        ("initialised_in_place", "moved-parameter"),
        ("shares_an_arrays_memory", "changes it in place"),
    ],
)
def test_a_copy_never_hides_a_fault(fix, name, reason):
    status, said, text = fix(golden(name).read_text())
    assert (status, text) == (1, golden(name).read_text())
    assert reason in said


def test_frozen_layers_are_copied_and_gain_no_key(fix):
    store = "self.teacher = [nn.Linear(4, 4).cuda().requires_grad_(False)]"
    status, said, text = fix(net(store, "self.fc(x) - self.teacher[0](x)"))
    assert status == 0 and "checkpoint" not in said
    assert '@_per_replica("teacher", convert=_copier())' in text


def test_a_lone_layer_that_could_train_is_not_copied(fix):
    before = net("self.layers = [nn.Linear(4, 4).cuda()]", "self.layers[0](x)")
    assert fix(before)[::2] == (1, before)


def test_a_distribution_follows_its_replica(fix):
    store = "self.prior = torch.distributions.Normal(torch.zeros(4).cuda(), torch.ones(4).cuda())"
    status, _, text = fix(net(store, "self.prior.log_prob(self.fc(x))"))
    assert status == 0 and '_copier("Normal")' in text


def test_a_run_shows_that_a_model_is_wrapped(fix):
    status, said, text = fix(net("pass", "self.fc(x), torch.empty(0)"))
    assert status == 0 and "torch.empty(0, device=x.device)" in text
    assert "Proved by the run:\n  model.py:12: ungatherable-output" in said


def test_registering_is_announced(fix):
    status, said, text = fix(net(LOOSE, "sum(layer(x) for layer in self.layers)"))
    assert status == 0 and "nn.ModuleList" in text
    assert "adds checkpoint keys" in said and "model.py: Net.layers" in said


def test_a_fix_that_changes_one_device_is_dropped_and_the_rest_are_kept(fix):
    counted = 'len(eval("self._mod" + "ules")) * torch.ones(4)'
    status, said, text = fix(net(LOOSE, f"sum(layer(x) for layer in self.layers) + {counted}"))
    assert status == 1
    assert "Dropped:" in said and "holds (on one device, in train mode, `output` changes)" in said
    assert "nn.ModuleList" not in text and "_beside(" in text


def test_code_that_did_not_run_is_not_called_proved(fix):
    status, said, text = fix(net("pass", "self.fc(x) if x.dim() == 2 else x + torch.ones(4)"))
    assert status == 0 and "x.device" in text
    assert "Not reached by the run:\n  model.py:12: host-tensor" in said and "Proved" not in said


def test_a_model_that_does_not_repeat_itself_gets_only_inert_fixes(fix):
    store = f"{HIDDEN}; self.fc.bias.data += int.from_bytes(os.urandom(3), 'big'); {LOOSE}"
    status, said, text = fix(net(store, "sum(f(x) for f in self.layers) + self.shift"))
    assert status == 1 and "outputs could not be compared" in said
    assert "nn.ModuleList" not in text and "_beside(self.shift, x)" in text


def test_a_rerun_that_crashes_drops_its_fix(fix):
    rest = 'if open(__file__).read().count("device") > 2: os.abort()'
    before = net(HIDDEN, "x + self.shift", rest)
    status, said, text = fix(before)
    assert (status, text) == (1, before) and "the run crashed" in said


@pytest.mark.parametrize("where", ["comment", "configuration"])
def test_what_is_ignored_stays(fix, where):
    mark = "  # dpfix: ignore[plain-tensor]" * (where == "comment")
    Path("pyproject.toml").write_text("" if mark else '[tool.dpfix]\nignore = ["plain-tensor"]')
    before = net(HIDDEN, f"self.fc(x) + self.shift{mark}")
    assert fix(before)[::2] == (1, before)


def test_an_installed_package_is_not_edited(fix):
    (package := Path("site-packages")).mkdir()
    (package / "tools.py").write_text(tools := "def shifted(x, by):\n    return x + by\n")
    rest = 'import sys; sys.path.append("site-packages"); import tools'
    status, _, text = fix(net("pass", "tools.shifted(x, torch.ones(4))", rest))
    assert status == 0 and "torch.ones(4).to(x.device)" in text
    assert (package / "tools.py").read_text() == tools


def test_a_form_feed_does_not_shift_the_code_that_is_shown(fix):
    before = "\f\n" + net("pass", "self.fc(x) + torch.ones(4), len(x)")
    status, said, text = fix(before)
    assert status == 1 and text != before
    shown = [line for line in said.splitlines() if "def forward(self, x):" in line]
    assert len(shown) == 1, said


def test_a_file_that_is_too_large_to_read_is_reported_and_left(fix):
    before = net(HIDDEN, "x + self.shift", "#" * 5_000_000)
    status, said, text = fix(before)
    assert status == 1 and "model.py could not be examined: is larger than" in said
    assert text == before
