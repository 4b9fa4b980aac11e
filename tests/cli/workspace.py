"""A folder in which the tests run dpfix as a user does, and the models that they put there."""

import json
import os
import re
import subprocess
import sys

import pexpect

LOOKUP = """\
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(6, 3)

    def forward(self, x):
        out = self.fc(x)
        return out + torch.arange(3, device=next(self.parameters()).device)
"""
LOOKUP_FIXED = LOOKUP.replace("next(self.parameters())", "x")

CONTAINER = """\
from torch import nn


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(4, 4) for _ in range(2)]

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x
"""

METHOD = """\
from torch import nn


class Switch(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.op = self.project

    def project(self, x):
        return self.fc(x)

    def forward(self, x):
        return self.op(x)
"""
"""Its fix inserts lines."""

LOST_STATE = """\
import torch
from torch import nn


class Centre(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(6))

    def forward(self, x):
        self.centre = 0.9 * self.centre + 0.1 * x.detach().mean(dim=0)
        return x - self.centre
"""
"""Its fix is unsafe."""

EVERY_RUN_IS_LARGE = "import dpfix.engine\ndpfix.engine.LARGE_RUN = 0\n"


def without_colour(text):
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", text)


class Workspace:
    def __init__(self, root):
        self.root = root.resolve()
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "NO_COLOR"))}
        self.env = inherited | {"TERM": "xterm", "PYTHONUTF8": "1", "GIT_CONFIG_GLOBAL": os.devnull}

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def snapshot(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        named = {path.relative_to(self.root).as_posix(): path for path in files}
        return {name: path.read_bytes() for name, path in named.items() if name[:5] != ".git/"}

    def command(self, *args, prelude=""):
        """`prelude` is Python that runs first in the same process, to bring about a fault."""
        if prelude:
            return [sys.executable, "-c", f"{prelude}\nimport dpfix.cli\ndpfix.cli.main()", *args]
        return [sys.executable, "-m", "dpfix", *args]

    def run(self, *args, status=None, stdin=b"", cwd=".", prelude=""):
        """The finished process, with its output decoded as `out` and `err`."""
        done = subprocess.run(
            self.command(*args, prelude=prelude),
            input=stdin,
            capture_output=True,
            cwd=self.root / cwd,
            env=self.env,
            timeout=120,
        )
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        assert "Traceback" not in done.err, done.err
        assert status is None or done.returncode == status, done.out + done.err
        return done

    def findings(self, *args, **options):
        return json.loads(self.run("check", "--output-format=json", *args, **options).out)

    def reported(self, *args, **options):
        return [finding["path"] for finding in self.findings(*args, **options)]

    def terminal(self, *args, prelude=""):
        program, *arguments = self.command(*args, prelude=prelude)
        return pexpect.spawn(
            program, arguments, cwd=self.root, env=self.env, encoding="utf-8", timeout=120
        )

    def git(self, *args, stdin=b"", cwd="."):
        subprocess.run(["git", *args], input=stdin, cwd=self.root / cwd, env=self.env, check=True)


def finish(terminal):
    """The rest of what the terminal shows, and the exit status."""
    shown = terminal.read()
    terminal.close()
    assert "Traceback" not in shown, shown
    return shown, terminal.exitstatus
