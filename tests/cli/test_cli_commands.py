import json
import re
from pathlib import Path

import pytest
from workspace import CONTAINER, LOOKUP, LOOKUP_FIXED, LOST_STATE, METHOD

import dpfix
from dpfix.transforms import RULES


def test_check_reports_and_writes_nothing(ws):
    ws.write({"net.py": LOOKUP, "state.py": LOST_STATE})
    before = ws.snapshot()
    done = ws.run("check", ".", status=1)
    lookup, state = done.out.strip().split("\n\n")
    header, _, code, carets, note = lookup.split("\n")
    assert header.startswith("net.py:12:45: parameter-lookup ")
    assert code == "12 | " + LOOKUP.splitlines()[11]
    assert carets.index("^") == code.index("next(")
    assert "fixable:" in note
    assert state.startswith("state.py:11:9: lost-state ")
    assert "not fixed:" in state and "by hand:" in state
    assert "2 findings, 1 can be rewritten by `dpfix apply`, 1 left" in done.err
    assert ws.snapshot() == before


def test_apply_rewrites_and_a_second_run_is_clean(ws):
    ws.write({"net.py": LOOKUP})
    assert "1 finding rewritten in 1 file, 0 left" in ws.run("apply", ".", status=0).err
    assert ws.read("net.py") == LOOKUP_FIXED
    assert ws.run("apply", "--diff", ".", status=0).out == ""
    assert ws.run("check", ".", status=0).out == ""


def test_what_is_left_is_reported_at_its_new_line(ws):
    ws.write({"net.py": METHOD + LOST_STATE})
    (before,) = ws.findings(".", "--select=lost-state")
    (left,) = json.loads(ws.run("apply", ".", "--output-format=json", status=1).out)
    assert left["line"] > before["line"]
    assert "self.centre =" in ws.read("net.py").split("\n")[left["line"] - 1]


@pytest.mark.parametrize("flag", ["--diff", "--dry-run"])
def test_diff_writes_nothing_and_lists_what_it_cannot_fix(ws, flag):
    ws.write({"net.py": LOOKUP, "state.py": LOST_STATE})
    done = ws.run("apply", flag, ".", status=1)
    assert done.out.startswith("--- a/net.py\n+++ b/net.py\n@@ ")
    assert "state.py" not in done.out
    assert "state.py:11:9: lost-state" in done.err
    assert ws.read("net.py") == LOOKUP


def test_summary_names_new_checkpoint_keys_and_generated_files(ws):
    marker = "# This file was automatically generated. Do NOT edit it.\n"
    ws.write({"stack.py": CONTAINER, "made.py": marker + LOOKUP, "idle.py": marker})
    keys, generated = ws.run("apply", ".", status=0).err.split("marked as generated")
    assert "stack.py: Stack.layers" in keys and "strict=False" in keys and "optimiser" in keys
    assert "made.py" in generated and "idle.py" not in generated and "stack.py" not in generated


def test_stdin(ws):
    ws.write({"pkg/__init__.py": ""})
    source = LOOKUP.replace("\n", "\r\n").encode()
    fixed = LOOKUP_FIXED.replace("\n", "\r\n").encode()
    assert ws.run("apply", "-", stdin=source, status=0).stdout == fixed
    assert ws.run("apply", "-", stdin=fixed, status=0).stdout == fixed
    assert ws.run("apply", "-", stdin=b"def f(:\n", status=2).stdout == b"def f(:\n"
    named = ("-", "--stdin-filename", "pkg/new.py")
    assert ws.reported(*named, stdin=source) == ["pkg/new.py"]
    assert ws.run("apply", "--diff", *named, stdin=source).out.startswith("--- a/pkg/new.py\n")
    assert list(ws.snapshot()) == ["pkg/__init__.py"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["check"], "PATH"),
        (["check", ""], "empty"),
        (["check", "-", "."], "other paths"),
        (["check", ".", "--stdin-filename=a.py"], "needs -"),
        (["apply", "-", "--interactive"], "--interactive"),
        (["check", ".", "--output-format=xml"], "sarif"),
        (["rule", "bound-methods"], "Did you mean 'bound-method'?"),
    ],
)
def test_bad_usage(ws, args, message):
    assert message in ws.run(*args, status=2).err


def test_version(ws):
    assert ws.run("--version", status=0).out == f"dpfix {dpfix.__version__}\n"


def test_rule_lists_and_explains(ws):
    listed = ws.run("rule", status=0).out.splitlines()
    assert [line.split()[0] for line in listed] == list(RULES)
    actions = dict(line.split()[:2] for line in listed)
    some = [actions[name] for name in ("bound-method", "lost-state", "split-model")]
    assert some == ["rewrites", "unsafely", "reports"]
    assert RULES["bound-method"].explanation.strip() in ws.run("rule", "bound-method", status=0).out


@pytest.mark.parametrize("args", [["--help"], ["check", "net.py"]])
def test_small_runs_load_nothing_heavy(ws, args):
    ws.write({"net.py": LOOKUP_FIXED})
    prelude = """
import atexit, sys, typer
before = set(sys.modules)
atexit.register(lambda: print("\\n", *set(sys.modules) - before))
"""
    loaded = set(ws.run(*args, prelude=prelude, status=0).out.splitlines()[-1].split())
    assert "dpfix.cli" in loaded
    assert not loaded & {"libcst", "rich", "torch", "multiprocessing", "pathspec", "tomllib"}


def test_pre_commit_hooks_are_working_commands(ws):
    manifest = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    apply, check = (entry.split() for entry in re.findall(r"entry: dpfix (.*)", manifest))
    ws.write({"a.py": LOOKUP, "b.py": LOOKUP})
    ws.run(*check, "a.py", status=1)
    ws.run(*apply, "a.py", status=0)
    assert (ws.read("a.py"), ws.read("b.py")) == (LOOKUP_FIXED, LOOKUP)


def test_users_files_are_not_imported_in_place_of_libraries(ws):
    names = ["typer.py", "difflib.py", "libcst.py"]
    ws.write(dict.fromkeys(names, "raise SystemExit(7)\n") | {"net.py": LOOKUP})
    ws.run("apply", ".", status=0)
    assert ws.read("net.py") == LOOKUP_FIXED
