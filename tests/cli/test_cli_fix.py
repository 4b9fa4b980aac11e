"""`dpfix run --fix`, and the user's files while it works."""

import json
import os
import signal
import subprocess

import pytest
from workspace import LOOKUP

MODEL = """\
import torch
from torch import nn

from .parts import Shift


class Net(nn.Module):
    def __init__(self, options):
        super().__init__()
        self.graphs = options["graphs"]
        self.fc, self.shift = nn.Linear(3, 3), Shift()

    def forward(self, x):
        for graph in self.graphs:
            x = self.fc(x @ graph)
        return self.shift(x)
"""
PARTS = """\
import torch


class Shift(torch.nn.Module):
    def forward(self, x):
        return x if self.training else x + torch.ones(3)
"""
TRAIN = """\
import importlib, os, sys, time
import torch

options = {"graphs": [torch.rand(3, 3).cuda() for _ in range(2)]}
net = getattr(importlib.import_module("nets.model"), "Net")(options).cuda()
model = torch.nn.DataParallel(net)
optimizer = torch.optim.Adam(model.parameters())
assert open("best.pt").read() == "weights" and input() == "yes"
os.makedirs("runs/first")
for batch in torch.utils.data.DataLoader(torch.randn(8, 3), 4, num_workers=1):
    model(batch).pow(2).mean().backward()
    optimizer.step()
    torch.save(model.state_dict(), "best.pt")
model.eval()(batch)
model(batch)
os.system("echo ended >> ../ends")
print("trained", flush=True)
time.sleep(float(sys.argv[1]))
"""
FILES = {"nets/__init__.py": "", "nets/model.py": MODEL, "nets/parts.py": PARTS}
FILES |= {"train.py": TRAIN, "best.pt": "weights"}


@pytest.fixture
def project(ws):
    (ws.root / "project").mkdir()
    ws.root /= "project"
    ws.write(FILES)
    return ws


def test_the_patch_is_what_fix_writes(project):
    before = project.snapshot()
    patch = project.run("run", "--diff", "train.py", "0", status=1, stdin=b"yes")
    assert project.snapshot() == before and "trained" in patch.err
    assert project.read("../ends") == "ended\n"  # Reruns stop after the last hazard.
    done = project.run(
        "run", "--fix", "--output-format=json", "train.py", "0", status=0, stdin=b"yes"
    )
    assert json.loads(done.out) == [] and "nets/_replicas.py (new)" in done.err
    assert "_beside(graph, x)" in project.read("nets/model.py")
    assert "torch.ones(3, device=x.device)" in project.read("nets/parts.py")
    project.git("apply", "--reverse", stdin=patch.stdout)
    assert project.snapshot() == before


def test_one_file_that_cannot_be_written_leaves_all_as_they_were(project):
    before = project.snapshot()
    os.chmod(project.root / "nets/model.py", 0o444)
    done = project.run("run", "--fix", "train.py", "0", status=2, stdin=b"yes")
    assert "nets/model.py" in done.err and "read-only" in done.err
    assert project.snapshot() == before


def test_an_interrupt_changes_nothing(project):
    before, command = project.snapshot(), project.command("run", "--fix", "train.py", "100")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.root, **pipes) as process:
        print("yes", file=process.stdin, flush=True)
        assert "trained\n" in iter(process.stderr.readline, "")
        process.send_signal(signal.SIGINT)
        assert "Your files are as they were" in process.stderr.read()
    assert (process.returncode, project.snapshot()) == (130, before)
    assert not (project.root / "runs").exists()


def test_a_run_shows_a_wrapper_that_the_source_hides(ws):
    script = """\
from torch import nn, ones

model = getattr(nn, "Data" + "Parallel")(nn.Linear(3, 3).cuda())
model(ones(4, 3))
print(model.in_features)
print(model.out_features)
"""
    ws.write({"train.py": script})
    done = subprocess.run(ws.command("run", "--fix", "train.py"), cwd=ws.root, capture_output=True)
    assert done.returncode == 0 and b"Not reached" not in done.stderr
    assert ws.read("train.py").count("print(_unwrapped(model).") == 2


@pytest.mark.parametrize("command", ["check", "apply"])
def test_a_result_from_source_says_so(ws, command):
    ws.write({"net.py": LOOKUP})
    assert "From source alone. Prove it with `dpfix run --fix" in ws.run(command, ".").err
