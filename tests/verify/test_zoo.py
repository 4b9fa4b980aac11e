"""`dpfix verify PATH...`, as a process: one run of a small zoo serves most of the tests."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from textwrap import dedent

import pytest

HEAD = "import os, time, torch\nfrom torch import nn\n"
LAYERS = """
class Scale(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.factor = torch.ones(width)

    def forward(self, x):
        return x * self.factor

class Sized(nn.Conv2d):
    def forward(self, x):
        return super().forward(x), x.shape[-1]

class Picky(nn.Module):
    def __init__(self, table):
        super().__init__()
        self.linear = nn.Linear(table["odd"], 2)

    def forward(self, x):
        return self.linear(x)

class Prepared(Picky):
    def forward(self, x):
        return self.linear(x) + self.offset
"""
NETS = '''
from dataclasses import dataclass
from .layers import Picky, Prepared, Scale, Sized

@dataclass
class Config:
    hidden_size: int = 100_000
    num_layers: int = 50

class Deep(nn.Sequential):
    def __init__(self, config: Config):
        width = config.hidden_size
        super().__init__(*[nn.Linear(width, width) for _ in range(config.num_layers)])

class Owner(nn.Module):
    def __init__(self, pretrained=True):
        super().__init__()
        assert not pretrained
        self.sized, self.picky = Sized(3, 7, 1), Picky({"odd": 7})
        self.prepared = Prepared({"odd": 2})

    def forward(self, x):
        x, size = self.sized(x)
        self.prepared.offset = x.new_ones(2)
        return self.prepared(self.picky(x.sum((2, 3)) / size))

class Documented(nn.Module):
    """
    >>> model = Documented({"key": 11})
    >>> model(torch.randn(1, 11, 13))
    """
    def __init__(self, table):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(table["key"], 13))

    def forward(self, x):
        return x * self.weight

class Contrastive(nn.Module):
    def forward(self, a, b):
        return (a.flatten(1) @ b.flatten(1).T).logsumexp(1).mean()

class Normed(nn.BatchNorm1d):
    def forward(self, x):
        x = super().forward(x).flatten(1)
        return torch.cdist(x, x).mean()

class TimeFirst(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRU(5, 5)

    def forward(self, x):
        return self.rnn(x)[0]

class Counts(nn.Linear):
    def forward(self, x):
        return super().forward(x), len(x)

def scaled():
    return nn.Sequential(nn.Linear(6, 6), Scale(6))

def layer():
    return nn.Linear(2, 2)

REGISTRY = {"tiny": lambda: Deep(Config(3, 1))}
'''
UNRULY = """
class Base(nn.Linear):
    def __init__(self):
        super().__init__(2, 2)
        self.act()

class Crashes(Base):
    def act(self): os.abort()

class Greedy(Base):
    def act(self): self.data = torch.ones(2**29)

class Downloads(Base):
    def act(self): __import__("socket").create_connection(("127.0.0.1", int(os.environ["PORT"])), 1)

class Spawns(Base):
    def act(self): os.system("touch spawned")

class Writes(Base):
    def act(self):
        print("noise")
        os.makedirs("runs/first", exist_ok=True)
        torch.save({}, "runs/first/last.pt")
        open("best.pt", "w").close()

class Shouts(Base):
    def act(self): raise ValueError("[bold]\\x1b[2J")
"""
SUPPLIED = """
class Keyed(nn.Module):
    def __init__(self, table):
        super().__init__()
        self.rnn = nn.GRU(table["width"], 3)

    def forward(self, batch):
        return self.rnn(batch["x"])[0]

class KeyedInTime(Keyed): pass
class FromFile(Keyed): pass
class Unwanted(Keyed): pass
"""
PYPROJECT = """
[tool.dpfix]
exclude = ["old"]
recipes = "recipes.py"

[tool.dpfix.models."Keyed*"]
arguments = { table = { width = 7 } }
inputs = [{ x = "4x6x7" }]

[tool.dpfix.models."supplied.py:KeyedInTime"]
dim = 1

[tool.dpfix.models.Unwanted]
skip = "too slow"
"""
RECIPES = """
MODELS = {
    "FromFile": {
        "arguments": [{"width": 9}],
        "inputs": lambda: {"batch": {"x": torch.randn(3, 4, 9)}},
        "dim": 1,
    }
}
"""
HANGS = "class Hangs(nn.Linear):\n    def __init__(self): time.sleep(600)\n"
SOUND = "class Sound(nn.Linear): pass\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text((HEAD if name.endswith(".py") else "") + dedent(text))


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def command(*arguments):
    return [sys.executable, "-m", "dpfix", "verify", *arguments]


def verify(folder, *arguments, **environment):
    return subprocess.run(
        command(*arguments),
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    files = {
        "pack/__init__.py": "",
        "pack/layers.py": LAYERS,
        "pack/nets.py": NETS,
        "unruly.py": UNRULY,
        "supplied.py": SUPPLIED,
        "missing.py": "import not_installed\n" + SOUND,
        "dies.py": "os._exit(7)\n" + SOUND,
        "broken.py": "class (",
        "dated.py": SOUND + "def move(x): return x.cuda(async=True)",
        "huge.py": SOUND + "#" * 5_000_000,
        "train.py": "from pack.nets import Owner\nOwner(False)\nraise SystemExit",
        "old/net.py": SOUND,
        "best.pt": "weights",
        "pyproject.toml": PYPROJECT,
        "recipes.py": RECIPES,
    }
    write(folder, files)
    before = tree(folder)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        done = verify(folder, ".", "--output-format", "json", "--memory", "1000", PORT=port)
    assert done.returncode == 1, done.stderr
    return {each["model"]: each for each in json.loads(done.stdout)}, before, tree(folder)


EXPECTED = {
    "pack/layers.py:Scale": ("failed", "`factor`"),
    "pack/layers.py:Sized": ("skipped", "building block"),
    "pack/layers.py:Picky": ("passed", ""),
    "pack/layers.py:Prepared": ("skipped", "taken from `Owner`"),
    "pack/nets.py:Deep": ("passed", ""),
    "pack/nets.py:Owner": ("passed", ""),
    "pack/nets.py:Documented": ("passed", ""),
    "pack/nets.py:Contrastive": ("skipped", "mixes the samples"),
    "pack/nets.py:Normed": ("skipped", "mixes the samples"),
    "pack/nets.py:TimeFirst": ("skipped", "mixes the samples"),
    "pack/nets.py:Counts": ("failed", "of type int"),
    "pack/nets.py:scaled": ("failed", "`1.factor`"),
    "pack/nets.py:REGISTRY['tiny']": ("passed", ""),
    "unruly.py:Base": ("skipped", "cannot be built"),
    "unruly.py:Crashes": ("skipped", "signal 6"),
    "unruly.py:Greedy": ("skipped", "--memory"),
    "unruly.py:Downloads": ("skipped", "use the network"),
    "unruly.py:Spawns": ("skipped", "start a process"),
    "unruly.py:Writes": ("passed", ""),
    "unruly.py:Shouts": ("skipped", "[bold]"),
    "supplied.py:Keyed": ("failed", "whole batch"),
    "supplied.py:KeyedInTime": ("passed", ""),
    "supplied.py:FromFile": ("passed", ""),
    "supplied.py:Unwanted": ("skipped", "too slow"),
    "missing.py:Sound": ("skipped", "not_installed"),
    "dies.py:Sound": ("skipped", "importing the file exited with status 7"),
    "broken.py": ("skipped", "syntax error"),
    "dated.py:Sound": ("skipped", "importing dated.py failed: SyntaxError"),
    "huge.py": ("skipped", "larger than the limit"),
}


def test_each_model_gets_its_verdict(zoo):
    models = zoo[0]
    assert {name: each["status"] for name, each in models.items()} == {
        name: status for name, (status, _) in EXPECTED.items()
    }
    for name, (_, reason) in EXPECTED.items():
        assert reason in (models[name]["reason"] or ""), name
    (finding,) = models["pack/nets.py:scaled"]["findings"]
    assert (finding["rule"], finding["path"]) == ("plain-tensor", "pack/layers.py")
    assert zoo[2] == zoo[1], "the user's tree has changed"


def test_the_table_groups_failures_and_a_hang_costs_one_model(tmp_path):
    nets = LAYERS.partition("class Sized")[0] + "class Again(Scale): pass\n" + HANGS + SOUND
    shouts = "class Shouts(nn.Linear):\n    def __init__(self): raise ValueError('[b]\\x1b[2J')"
    write(tmp_path, {"nets.py": nets + shouts})
    done = verify(tmp_path, "nets.py", "--timeout", "3")
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert "skipped nets.py:Hangs its worker took more than 3 s (--timeout)" in rows
    assert {"passed nets.py:Sound", "failed nets.py:Again plain-tensor"} <= set(rows)
    assert "stops `nets.py:Scale`, `nets.py:Again`" in rows
    assert "[b]\\x1b[2J" in done.stdout
    assert rows[-1].startswith("1 passed, 2 failed, 2 skipped")


def test_ctrl_c_ends_the_workers_and_prints_what_is_known(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    hangs = HANGS.replace("time.sleep", "print(os.getpid(), file=open('pipe', 'w')); time.sleep")
    write(tmp_path, {"nets.py": SOUND + hangs})
    arguments = command("nets.py", "-j", "1")
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        worker = int((tmp_path / "pipe").read_text())
        process.send_signal(signal.SIGINT)
        assert "nets.py:Sound" in process.communicate(timeout=20)[0]
    assert process.returncode == 130
    time.sleep(0.2)
    state = subprocess.run(["ps", "-o", "stat=", str(worker)], capture_output=True, text=True)
    assert state.stdout.strip()[:1] in ("", "Z")


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["nowhere"], "nowhere: no such file or folder"),
        ({}, [".", "--recipes", "mine.py"], "mine.py: no such file"),
        (
            {"pyproject.toml": "[tool.dpfix.models.Net]\ninput = '4x2'"},
            ["."],
            "pyproject.toml: unknown models['Net'] key 'input'. Did you mean 'inputs'?",
        ),
        (
            {"pyproject.toml": "[tool.dpfix.models.Net]\ndim = '1'"},
            ["."],
            "pyproject.toml: models['Net']: dim must be a whole number",
        ),
        ({"mine.py": "MODELS = 3"}, [".", "--recipes", "mine.py"], "mine.py: MODELS must be a"),
        ({"net.py": "class Net(nn.Module): pass"}, ["."], "no model could be run"),
    ],
)
def test_bad_usage_names_the_cause(tmp_path, files, arguments, message):
    write(tmp_path, files)
    done = verify(tmp_path, *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_fix_is_shown_before_and_after(tmp_path):
    counts = NETS[NETS.index("class Counts") : NETS.index("def scaled")]
    write(tmp_path, {"nets.py": LAYERS.partition("class Sized")[0] + counts + SOUND})
    original = tree(tmp_path)
    done = verify(tmp_path, ".", "--diff")
    assert (done.returncode, tree(tmp_path)) == (1, original)
    assert done.stdout.startswith(("---", "diff")) and "Sound" not in done.stdout
    assert "failed passed nets.py:Scale" in " ".join(done.stderr.split())
    done = verify(tmp_path, ".", "--fix", "--output-format", "json")
    states = [(each["status_before"], each["status"]) for each in json.loads(done.stdout)]
    assert states == [("failed", "passed"), ("failed", "failed"), ("passed", "passed")]
    assert done.returncode == 1 and tree(tmp_path) != original
