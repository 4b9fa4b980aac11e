"""What `dpfix run` and `verify` cost: time against the plain script, and memory."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import Row, print_targets, progress

_TRAINING = """\
import torch
from torch import nn

device = "cuda" if torch.cuda.is_available() else "cpu"
model = nn.DataParallel(({model}).to(device))
optimizer = torch.optim.Adam(model.parameters())
for _ in range({steps}):
    loss = model(torch.randn({shape}).to(device)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
"""
_CONVOLUTIONS = (
    "nn.Sequential(*[m for _ in range(8) for m in "
    "(nn.Conv2d(32, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU())])"
)
_TRANSFORMER = "nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, 512, batch_first=True), 4)"
_TINY = "nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 1))"
_SCRIPTS = {
    "8 convolutions, 40 steps": (_CONVOLUTIONS, "32, 32, 32, 32", 40),
    "a transformer of 4 layers, 30 steps": (_TRANSFORMER, "16, 64, 256", 30),
    "2 tiny layers, 1000 steps": (_TINY, "8, 16", 1000),
}
_MEMORY = """\
import resource
import torch
from torch import nn
from dpfix.verify import assert_replicates

assert_replicates(nn.Linear(2, 2), torch.randn(4, 2))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model = nn.Sequential(*[nn.Linear(1024, 1024) for _ in range(48)])
assert_replicates(model, torch.randn(4, 1024))
grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
print(grown * 1024 / sum(weight.nbytes for weight in model.parameters()))
"""


def measure(runs: int) -> bool:
    rows = []
    with TemporaryDirectory() as folder:
        for name, (model, shape, steps) in _SCRIPTS.items():
            progress(f"Running: {name}")
            script = Path(folder, "train.py")
            script.write_text(_TRAINING.format(model=model, shape=shape, steps=steps))
            times = [(_time(script), _time("-m", "dpfix", "run", script)) for _ in range(runs)]
            plain, simulated = map(statistics.median, zip(*times, strict=True))
            value = f"{simulated:.1f} s, {simulated / plain:.2f} times the script's {plain:.1f} s"
            rows.append(Row(f"`run`, {name}", value, "at most 2 times", simulated <= 2 * plain))
    held = float(subprocess.check_output([sys.executable, "-c", _MEMORY]))
    value = f"{held:.2f} times the weights"
    rows.append(Row("`verify`, memory for 200 MB of weights", value, "at most 6", held <= 6))
    return print_targets("Running a program", rows)


def _time(*arguments: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began
