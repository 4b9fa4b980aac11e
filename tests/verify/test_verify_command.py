import subprocess
import sys

import pytest

from dpfix.verify import command
from dpfix.verify.options import Options

MODELS = """\
import torch
from torch import nn
from verify_sibling import WIDTH

print("loading")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

class Sound(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(9, WIDTH).cuda()

    def forward(self, ids, scale=None):
        return self.words(ids) * (torch.ones(WIDTH, device=DEVICE) if scale is None else scale)

class Broken(Sound):
    def forward(self, ids):
        return self.words(ids.to(next(self.parameters()).device))

def crash():
    raise ValueError("no \\x1b[2Jweights")

def leave():
    raise SystemExit(0)

def inputs():
    return (torch.randint(9, (4, 5)),)

def keywords():
    return {"ids": inputs()[0], "scale": 2.0}

instance, one_tensor = Sound(), inputs()[0]
"""


def run(target, inputs, shapes):
    return command.run(command.Model(target, inputs, shapes), Options())


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "code/verify_package").mkdir(parents=True)
    (tmp_path / "code/verify_sibling.py").write_text("WIDTH = 3\n")
    (tmp_path / "code/net.py").write_text(MODELS)
    (tmp_path / "code/bad.py").write_text("def build(:\n")
    (tmp_path / "code/verify_package/__init__.py").write_text("WIDTH = 3\n")
    (tmp_path / "code/verify_package/net.py").write_text(MODELS.replace("verify_sibling", "."))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("target", "inputs", "shapes"),
    [
        ("code/net.py:Sound", "code/net.py:inputs", []),
        ("code/net.py:Sound", "code/net.py:keywords", []),
        ("code/net.py:instance", "code/net.py:one_tensor", []),
        ("code/net.py:Sound", None, ["4x5:int64", "4x5x3"]),
        ("code/verify_package/net.py:Sound", None, ["4x5:long"]),
        ("torch.nn:Tanh", None, ["4x5:float64"]),
    ],
)
def test_a_sound_model_exits_0(capsys, target, inputs, shapes):
    assert run(target, inputs, shapes) == 0
    out = capsys.readouterr().out
    assert out.startswith("Ran on ")
    assert out.count("passed") == 10


def test_a_module_is_found_from_the_working_directory(monkeypatch):
    monkeypatch.chdir("code")
    assert run("verify_package.net:Sound", "verify_package.net:inputs", []) == 0


@pytest.mark.parametrize(
    ("target", "shapes", "message"),
    [
        ("code/net.py", ["4x5"], "expected FILE.py:NAME"),
        ("code/nope.py:build", ["4x5"], "code/nope.py: no such file"),
        ("nope.net:build", ["4x5"], "No module named 'nope'"),
        ("code/net.py:build", ["4x5"], "code/net.py defines no `build`"),
        ("code/bad.py:build", ["4x5"], "SyntaxError"),
        ("code/net.py:crash", ["4x5"], "code/net.py:21: ValueError: no \\x1b[2Jweights"),
        ("code/net.py:leave", ["4x5"], "SystemExit"),
        ("code/net.py:inputs", ["4x5"], "expected an nn.Module, got tuple"),
        ("torch.nn:Linear", ["4x5"], "missing 2 required positional arguments"),
        ("code/net.py:Sound", [], "give either --inputs"),
        ("code/net.py:Sound", ["4,5"], "expected a shape"),
        ("code/net.py:Sound", ["4x5:whole"], "expected a dtype"),
        ("code/net.py:Sound", ["1x5:int64"], "batch of at least 2"),
        ("code/net.py:Sound", ["4x5"], "GPU too: code/net.py:14"),
    ],
)
def test_a_mistake_exits_2_with_one_line(capsys, target, shapes, message):
    assert run(target, None, shapes) == 2
    out, err = capsys.readouterr()
    (line,) = err.removeprefix("loading\n").splitlines()
    assert message in line.replace("code\\", "code/")
    assert out == ""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_a_broken_model_exits_1_from_the_command_line():
    done = python("-m", "dpfix", "verify", "code/net.py:Broken", "--input", "4x5:int64")
    assert done.returncode == 1
    assert "net.py:18: parameter-lookup: `parameters()` yields nothing" in done.stdout
    assert done.stderr == "loading\n"


def test_an_option_for_folders_is_not_passed_over():
    done = python("-m", "dpfix", "verify", "code/net.py:Sound", "--input=4", "--timeout=5")
    assert done.returncode == 2
    assert "--timeout is for files and folders" in done.stderr


def test_without_torch_one_line_says_what_to_install():
    done = python(
        "-c",
        "import sys; sys.modules.update(torch=None, libcst=None, typer=None);"
        "from dpfix.verify.command import Model, Options, run;"
        "sys.exit(run(Model('code/net.py:Sound', None, ['4']), Options()))",
    )
    assert done.returncode == 2
    assert done.stderr == "error: verify needs PyTorch: pip install 'dpfix[verify]'\n"
