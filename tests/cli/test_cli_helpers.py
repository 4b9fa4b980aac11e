"""Helpers stand once in a package, in a module that each file is sure to be able to import."""

import subprocess
import sys

import pytest

ALIASED = """\
from torch import nn

{}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.layers = [self.fc]

    def forward(self, x):
        return self.layers[0](x)
"""
LOOKUP = """\
from torch import nn

from . import tools


class Penalty(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return sum(p.sum() for p in self.parameters()) + tools.ZERO
"""
PACKAGE = {
    "zoo/__init__.py": "",
    "zoo/tools.py": "ZERO = 0\n",
    "zoo/nets/__init__.py": "",
    "zoo/nets/parts.py": "",
    "zoo/nets/one.py": ALIASED.format("from . import parts"),
    "zoo/nets/two.py": ALIASED.format("import zoo.tools"),
}
HELPERS = "zoo/_replicas.py"


def python(ws, code, cwd="."):
    subprocess.run([sys.executable, "-B", "-c", code], cwd=ws.root / cwd, check=True)


def definers(ws):
    return [name for name, data in sorted(ws.snapshot().items()) if b"def _per_replica" in data]


def test_a_package_gets_one_module_with_only_what_is_used(ws):
    ws.write(PACKAGE)
    done = ws.run("apply", ".", status=0)
    assert f"{HELPERS} (new)" in done.err
    assert "Checked 6 files: 2 findings rewritten in 2 files" in done.err
    assert definers(ws) == [HELPERS]
    assert "def _move" not in ws.read(HELPERS)
    assert "from .._replicas import _per_replica\n" in ws.read("zoo/nets/one.py")
    assert "from zoo._replicas import _per_replica\n" in ws.read("zoo/nets/two.py")
    python(ws, "from zoo.nets import one, two; one.Net()._replicate_for_data_parallel()")
    written = ws.snapshot()
    ws.run("apply", ".", status=0)
    assert ws.snapshot() == written


def test_the_diff_has_the_new_file_and_applies(ws):
    ws.write(PACKAGE)
    ws.git("init", "--quiet")
    patch = ws.run("apply", "--diff", ".", status=1).stdout
    assert patch.startswith(f"--- /dev/null\n+++ b/{HELPERS}\n".encode())
    assert HELPERS not in ws.snapshot()
    ws.git("apply", stdin=patch)
    assert ws.findings(".") == []


def test_a_later_run_adds_to_the_module_and_keeps_the_users_edits(ws):
    ws.write(PACKAGE)
    ws.run("apply", ".", status=0)
    edited = ws.read(HELPERS).replace("def _pair(", "# Ours.\ndef _pair(").replace("\n", "\r\n")
    ws.write({HELPERS: edited, "zoo/penalty.py": LOOKUP})
    ws.run("apply", ".", status=0)
    assert "# Ours.\r\ndef _pair(" in ws.read(HELPERS)
    assert ws.read(HELPERS).count("def _per_replica") == 1
    python(ws, "from zoo.penalty import Penalty; Penalty()(None)")


def test_a_file_named_alone_makes_and_changes_no_other(ws):
    ws.write({**PACKAGE, "zoo/penalty.py": LOOKUP})
    ws.run("apply", "zoo/nets/one.py", status=0)
    assert definers(ws) == ["zoo/nets/one.py"]
    ws.write(PACKAGE)
    ws.run("apply", "--select", "aliased-container", ".", status=0)
    ws.write(PACKAGE)
    helpers = ws.read(HELPERS)
    ws.run("apply", "zoo/nets/one.py", "zoo/penalty.py", status=0)
    assert (definers(ws), ws.read(HELPERS)) == ([HELPERS], helpers)
    assert "def _replica_parameters" in ws.read("zoo/penalty.py")


def test_the_module_stays_beneath_the_named_folder(ws):
    ws.write(PACKAGE)
    ws.run("apply", "zoo/nets", status=0)
    assert definers(ws) == ["zoo/nets/_replicas.py"]
    python(ws, "from zoo.nets import one, two")


@pytest.mark.parametrize(
    "script", ["import nets.one\n", "import importlib\n\nimportlib.import_module('nets.one')\n"]
)
def test_a_package_that_a_script_imports_by_itself_is_the_top(ws, script):
    ws.write({**PACKAGE, "zoo/train.py": script, "zoo/nets/two.py": ""})
    ws.run("apply", ".", status=0)
    assert definers(ws) == ["zoo/nets/_replicas.py"]
    python(ws, "import train", cwd="zoo")


@pytest.mark.parametrize(
    ("others", "imports", "home"),
    [
        ({}, "import os", "code/net.py"),
        ({"code/parts.py": ""}, "import parts", "code/_code_replicas.py"),
        ({"parts.py": ""}, "import parts", "_replicas.py"),
        ({"parts.py": "", "setup.py": ""}, "import parts", "code/net.py"),
        ({"code/timm.py": "", "code/__init__.py": ""}, "import timm", "code/net.py"),
        ({"code/parts.py": ""}, "if True:\n    import parts", "code/net.py"),
        ({"parts.py": "", "_replicas.py": "MINE = 1\n"}, "import parts", "code/net.py"),
    ],
)
def test_outside_a_package_the_imports_decide(ws, others, imports, home):
    ws.write({**others, "code/net.py": ALIASED.format(imports)})
    ws.run("apply", ".", status=0)
    assert definers(ws) == [home]


def test_no_file_is_written_without_its_helpers(ws):
    ws.write(PACKAGE)
    ws.run("apply", ".", status=0)
    ws.write({"zoo/penalty.py": LOOKUP})
    (ws.root / HELPERS).chmod(0o444)
    done = ws.run("apply", ".", status=2)
    assert f"zoo/penalty.py: not written: its fixes need {HELPERS}" in done.err
    assert ws.read("zoo/penalty.py") == LOOKUP


@pytest.mark.parametrize(
    ("others", "home"),
    [
        ({}, "zoo/nets/_replicas.py"),
        ({"setup.py": ""}, HELPERS),
        ({"train.py": "import zoo.nets\n"}, HELPERS),
        ({"train.py": "import zoo.nets\n", ".gitignore": "_r*\n"}, "zoo/nets/one.py"),
        (
            {
                "train.py": "import zoo.nets\n",
                "zoo/__init__.py": "import importlib, os\n\nFILES = os.listdir('zoo')\n"
                "load = importlib.import_module\n",
            },
            "zoo/nets/_replicas.py",
        ),
    ],
)
def test_a_home_is_shown_to_be_imported_and_disturbs_nothing(ws, others, home):
    ws.write({**PACKAGE, "zoo/nets/two.py": "", **others})
    ws.run("apply", ".", status=0)
    assert definers(ws) == [home]


@pytest.mark.parametrize(
    ("patterns", "home"),
    [
        ({".git/info/exclude": "_r*\n"}, "zoo/nets/one.py"),
        ({".gitignore": "_r*\n", "zoo/.gitignore": "!_replicas.py\n"}, HELPERS),
    ],
)
def test_git_says_whether_a_home_is_ignored(ws, patterns, home):
    ws.git("init", "-q")
    ws.write({**PACKAGE, "zoo/nets/two.py": "", "train.py": "import zoo.nets\n", **patterns})
    ws.run("apply", ".", status=0)
    assert definers(ws) == [home]
