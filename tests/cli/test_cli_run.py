"""`dpfix run`: the user's program sees two GPUs, and its files stay as they were."""

import json
import signal
import subprocess

import pytest

START = """\
import sys

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.width = 3

    def forward(self, x, kind=""):
        if kind == "host":
            x = x + torch.ones(3)
        if kind == "lookup":
            x = x.to(next(self.parameters()).device)
        return self.fc(x).sum() if kind == "loss" else self.fc(x)


x = torch.randn(4, 3)
"""
WRAPPED = START + "model = nn.DataParallel(Net().cuda())\n"
TRAINING = """\
import io
from torch.utils.data import DataLoader

torch.cuda.set_device(0)
assert float(torch.version.cuda) > 9
torch.cuda.manual_seed_all(0)
torch.randn(3, device="cuda", generator=torch.Generator("cuda"))
print(torch.cuda.device_count(), torch.cuda.get_device_name(0), sys.argv[1:], __name__)
optimizer, scaler = torch.optim.AdamW(model.parameters()), torch.amp.GradScaler("cuda")
start, stream = torch.cuda.Event(enable_timing=True), torch.cuda.Stream()
for batch in DataLoader(torch.randn(12, 3), 4, num_workers=1, pin_memory=True):
    with torch.cuda.stream(stream):
        batch = batch.cuda(non_blocking=True).requires_grad_()
    torch.cuda.current_stream().wait_stream(stream)
    batch.record_stream(stream)
    with torch.autocast("cuda"):
        out = model(batch)
    (slope,) = torch.autograd.grad(out.sum(), batch, create_graph=True)
    scaler.scale(out.mean() + (slope * batch).mean()).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    scaler.step(optimizer)
    scaler.update()
torch.cuda.synchronize()
assert isinstance(out, torch.cuda.FloatTensor) and out.type(out.type()).is_cuda
torch.save(model.state_dict(), saved := io.BytesIO())
assert b"dpfix" not in saved.getvalue()
nn.parallel.data_parallel(model.module, x, [0, 1])
torch.set_default_tensor_type("torch.cuda.FloatTensor")
model(x, "host")
"""
FILES = """\
import atexit, glob, logging, os, pathlib, shutil, tempfile
import numpy as np

model(x)
torch.save(model.state_dict(), "best.pt")
model.load_state_dict(torch.load("best.pt"))
shutil.copy("best.pt", "logs/copy.pt")
np.save("table.npy", np.ones(2))
np.savetxt("notes.txt", np.ones(2))
assert np.loadtxt("notes.txt").tolist() == [1, 1] and os.access("logs/copy.pt", os.R_OK)
assert torch.load("best.pt", mmap=True)["module.fc.bias"].is_cuda
torch.jit.trace(nn.ReLU(), x).save("best.pt")
atexit.register(torch.save, x, "best.pt")
logging.FileHandler("logs/run.log").stream.write("more")
assert open("logs/run.log").read() == "oldmore"
os.rename("logs", "archive")
assert sorted(glob.glob("*/*")) == ["archive/copy.pt", "archive/run.log"]
shutil.rmtree("archive")
os.makedirs("logs/new")
with tempfile.NamedTemporaryFile("w", dir="logs/new", delete=False) as file:
    file.write("text")
os.replace(file.name, "notes.txt")
assert pathlib.Path("notes.txt").read_text() == "text"
pathlib.Path("table.npy").unlink()
assert sorted(os.listdir()) == ["best.pt", "logs", "notes.txt", "train.py"]
assert os.listdir("logs") == ["new"] and not os.path.exists("table.npy")
"""


def run(ws, code, *options, status):
    ws.write({"train.py": code})
    return ws.run("run", *options, "train.py", status=status)


def test_a_sound_training_script_runs_unchanged(ws):
    ws.write({"train.py": WRAPPED + TRAINING})
    done = ws.run("run", "train.py", "--calls", "-h", status=0)
    assert done.out == "2 simulated GPU ['--calls', '-h'] __main__\n"
    assert done.err.endswith(
        "1 model ran on two simulated GPUs, in 5 wrapped calls: no findings.\n"
    )


def test_the_program_goes_on_past_each_hazard(ws):
    code = WRAPPED + 'for kind in ("", "host", "lookup"):\n    print(len(model(x, kind)))\n'
    done = run(ws, code, "--output-format=json", "--output-file=found.json", status=1)
    found = [
        (each["rule"], each["path"], each["line"]) for each in json.loads(ws.read("found.json"))
    ]
    assert found == [("host-tensor", "train.py", 15), ("parameter-lookup", "train.py", 17)]
    assert done.out == "4\n4\n4\n"


def test_no_file_changes(ws):
    old = dict.fromkeys(["best.pt", "table.npy", "notes.txt", "logs/run.log"], "old")
    ws.write({**old, "train.py": WRAPPED + FILES})
    before = ws.snapshot()
    assert "--allow-writes keeps them" in ws.run("run", "train.py", status=0).err
    assert ws.snapshot() == before
    assert [path.name for path in ws.root.rglob("*") if path.is_dir()] == ["logs"]


def test_writes_may_be_allowed_and_calls_limited(ws):
    code = WRAPPED + 'while True:\n    open("steps", "a").write(".")\n    model(x)\n'
    assert "in 3 wrapped calls" in run(ws, code, "--allow-writes", "--calls=3", status=0).err
    assert ws.read("steps") == "..."


def test_an_interrupt_reports_what_was_seen(ws):
    ws.write({"train.py": WRAPPED + 'model(x, "host")\nprint(flush=True)\ninput()\n'})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(ws.command("run", "train.py"), cwd=ws.root, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), b"host-tensor" in process.stdout.read()) == (1, True)


def test_every_model_is_tried_beside_a_test_suite(ws):
    test = (
        'def test_it():\n    net = Net()\n    assert torch.equal(net(x, "host"), net.fc(x + 1))\n'
    )
    ws.write({"test_net.py": START + test})
    done = ws.run("run", "--every-model", "-m", "pytest", "-q", status=1)
    assert "1 passed" in done.out
    assert "test_net.py:15:13: host-tensor" in done.out


def test_the_report_survives_what_the_program_does_at_its_end(ws):
    end = 'import os\n\nmodel(x, "host")\nsys.stdout.close()\nos._exit(0)\n'
    assert "host-tensor" in run(ws, WRAPPED + end, status=1).out


def test_no_model_on_replicas_is_no_pass(ws):
    assert "--every-model" in run(ws, START + "Net()(x)\n", status=2).err


@pytest.mark.parametrize(
    ("code", "status", "text"),
    [
        ("model.width", 1, "wrapper-attribute `width` belongs to the model"),
        ('model(x, "loss").backward()', 1, "unreduced-loss"),
        ("model(x), 1 / 0", 2, "the program failed by itself, with ZeroDivisionError"),
    ],
)
def test_an_error_is_the_wrappers_or_the_programs_own(ws, code, status, text):
    ws.write({"train.py": f"{WRAPPED}{code}\n"})
    command = ws.command("run", "train.py")
    done = subprocess.run(command, cwd=ws.root, capture_output=True, text=True)
    assert (done.returncode, text in done.stdout + done.stderr) == (status, True), done.stderr
    assert 'train.py", line 23' in done.stderr
    assert "runpy" not in done.stderr


@pytest.mark.parametrize("args", [["missing.py"], ["-m"], ["--unknown", "train.py"]])
def test_bad_usage(ws, args):
    assert ws.run("run", *args, status=2).err.startswith("error: ")


def test_code_that_kept_the_real_open_cannot_overwrite(ws):
    ws.write({"notes.txt": "old", "train.py": 'import io\n\nio.FileIO("notes.txt", "w")\n'})
    done = subprocess.run(ws.command("run", "train.py"), cwd=ws.root, capture_output=True)
    assert (b"dpfix keeps this file as it is" in done.stderr, ws.read("notes.txt")) == (True, "old")
