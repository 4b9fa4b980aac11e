"""A fault names the file and the cause, leaves that file alone, and lets the rest be done."""

import os

import pytest
from workspace import CONTAINER, LOOKUP, LOOKUP_FIXED


def assert_fault(ws, cause, prelude=""):
    ws.write({"a.py": LOOKUP, "z.py": LOOKUP})
    expected = ws.snapshot() | dict.fromkeys(["a.py", "z.py"], LOOKUP_FIXED.encode())
    error = ws.run("apply", ".", status=2, prelude=prelude).err
    (message,) = (line for line in error.splitlines() if line.startswith("error:"))
    assert message.startswith("error: bad.py: ") and cause in message
    assert ws.snapshot() == expected


BAD = {
    "python 2": (LOOKUP + "print 'done'\n", "looks like Python 2"),
    "python 2 except": (LOOKUP + "try: f()\nexcept (A, B), e: pass\n", "looks like Python 2"),
    "python 2 raise": (LOOKUP + "raise ValueError, 'no'\n", "looks like Python 2"),
    "python 2 with async": (LOOKUP + "f(async=True)\nprint 'done'\n", "looks like Python 2"),
    "tabs and spaces": (LOOKUP + "\treturn x\n", "Indent with spaces alone"),
    "pasted space": (LOOKUP + "x =\xa01\n", "U+00A0. No Python takes that character"),
    "newer syntax": (LOOKUP + "x = a ?? b\n", "run dpfix under the project's Python"),
    "truncated": (LOOKUP[:-10], "line 12: '(' was never closed. The file may be truncated"),
    "undecodable": (LOOKUP.encode() + b"caf\xe9 = 1\n", "cannot be decoded at line 13"),
    "unknown coding": ("# coding: klingon\n" + LOOKUP, "klingon"),
    "utf-16": (LOOKUP.encode("utf-16"), "UTF-16"),
    "null bytes": (LOOKUP + "\0\n", "null bytes"),
    "too large": (LOOKUP + "# padding\n" * 500_000, "limit of 5 MB"),
    "deep brackets": (LOOKUP + "x = " + "(" * 5000 + ")" * 5000, "nested too deeply"),
    "deep operators": (LOOKUP + "x = " + "-" * 50_000 + "1", " nest"),
    "long chain": (LOOKUP.replace("out +", "out + " * 200_000), "nested too deeply"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_source(ws, kind):
    content, cause = BAD[kind]
    ws.write({"bad.py": content})
    assert_fault(ws, cause)


def test_read_only_file(ws):
    ws.write({"bad.py": LOOKUP})
    (ws.root / "bad.py").chmod(0o444)
    assert_fault(ws, "read-only")


def test_full_disk(ws):
    ws.write({"bad.py": LOOKUP + "# padding\n" * 1000})
    prelude = """
import errno, os
def fsync(descriptor):
    if os.fstat(descriptor).st_size > 5000:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
os.fsync = fsync
"""
    assert_fault(ws, "not written: No space left on device", prelude)


def test_internal_error_in_one_rule(ws):
    ws.write({"bad.py": CONTAINER})
    prelude = """
import dpfix.findings
create = dpfix.findings.Fix.__init__
def crash(self, *args, **kwargs):
    create(self, *args, **kwargs)
    if self.adds_keys:
        raise KeyError("boom")
dpfix.findings.Fix.__init__ = crash
"""
    assert_fault(ws, "module-container", prelude)


def test_out_of_memory(ws):
    ws.write({"bad.py": CONTAINER})
    prelude = """
import dpfix.findings
def exhaust(self, *args, **kwargs):
    raise MemoryError
dpfix.findings.Fix.__init__ = exhaust
"""
    error = ws.run("check", ".", status=2, prelude=prelude).err
    assert "bad.py: dpfix ran out of memory" in error and "nest" not in error


def test_missing_and_special_files(ws):
    ws.write({"net.py": LOOKUP})
    os.mkfifo(ws.root / "pipe.py")
    error = ws.run("apply", "missing.py", "pipe.py", "net.py", status=2).err
    assert "missing.py: No such file" in error and "pipe.py: is not a regular file" in error
    assert ws.read("net.py") == LOOKUP_FIXED


def test_warnings_about_the_users_code_are_not_shown(ws):
    ws.write({"net.py": LOOKUP + 'PATTERN = "\\d" is "d"\n'})
    ws.env["PYTHONWARNINGS"] = "error::SyntaxWarning,error:invalid escape"
    assert "Warning" not in ws.run("apply", ".", status=0).err


def test_cycles_terminate(ws):
    tangled = """\
from .{other} import Thing, {base}, make as other_make


def make(n):
    return other_make(n) if n else make(n - 1)


class {name}({base}):
    def __init__(self):
        super().__init__()
        self.parts = [make(2), Thing()]
        self.op = self.step

    def step(self, x):
        return self.forward(self.op(x))

    def forward(self, x):
        return self.step(self.parts[0](x)).to(next(self.parameters()).device)
"""
    ws.write(
        {
            "pkg/__init__.py": "from .a import *\nfrom .b import *\n",
            "pkg/a.py": "from . import *\n" + tangled.format(other="b", name="A", base="B"),
            "pkg/b.py": "from . import *\n" + tangled.format(other="a", name="B", base="A"),
            "pkg/net.py": LOOKUP,
        }
    )
    done = ws.run("apply", ".")
    assert done.returncode in (0, 1), done.err
    assert ws.read("pkg/net.py") == LOOKUP_FIXED
