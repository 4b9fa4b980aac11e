"""Callers are sought in the whole project, whichever of its files are named."""

import json

import pytest
from workspace import CONTAINER

POPS = "from models.stack import Stack\n\nStack().layers.pop()\n"
NOTEBOOK = {
    "cell_type": "code",
    "source": POPS,
    "metadata": {},
    "outputs": [],
    "execution_count": 1,
}


def reason(ws, *args, **options):
    (finding,) = ws.findings(*args, **options)
    return finding["reason"]


@pytest.mark.parametrize("marker", [".git/HEAD", "pyproject.toml", "setup.py", "setup.cfg"])
@pytest.mark.parametrize("path", ["stack.py", ".", ".."])
def test_a_marker_bounds_the_project(ws, marker, path):
    ws.write({f"repo/{marker}": "", "repo/models/stack.py": CONTAINER, "outside.py": POPS})
    assert not reason(ws, path, cwd="repo/models")
    ws.write({"repo/scripts/prune.py": POPS})
    assert reason(ws, path, cwd="repo/models").startswith("prune.py:3 changes it in place")


def test_without_a_marker_it_is_the_working_directory(ws):
    ws.write({"models/stack.py": CONTAINER, "prune.py": POPS})
    assert reason(ws, "models/stack.py").startswith("prune.py:3")


def test_from_elsewhere_it_is_the_folder_around_the_package(ws):
    files = {"models/__init__.py": "", "models/stack.py": CONTAINER, "prune.py": POPS}
    ws.write({f"code/{name}": text for name, text in files.items()} | {"elsewhere/notes.txt": ""})
    assert reason(ws, "../code/models/stack.py", cwd="elsewhere").startswith("prune.py:3")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".gitignore": "scratch/\n", "scratch/prune.py": POPS}, "prune.py:3 changes it"),
        ({"prune.ipynb": json.dumps({"cells": [NOTEBOOK], "nbformat": 4})}, "prune.ipynb:"),
        ({"prune.py": POPS + "print 'done'\n"}, "prune.py mentions it, but cannot be read"),
        ({f"many/m{n}.py": "layers = 1\n" for n in range(200)}, "more than 200 files mention"),
    ],
    ids=["ignored", "notebook", "unreadable", "too many"],
)
def test_what_is_not_processed_still_counts_as_a_caller(ws, files, expected):
    ws.write({"models/stack.py": CONTAINER} | files)
    assert expected in reason(ws, "models")


@pytest.mark.parametrize("count", [30, 31, 120])
def test_the_last_of_many_callers_counts(ws, count):
    harmless = {f"a{n}.py": POPS.replace(".pop()", "[0]") for n in range(count)}
    ws.write({"models/stack.py": CONTAINER} | harmless)
    assert not reason(ws, "models")
    ws.write({"z.py": POPS})
    assert reason(ws, "models").startswith("z.py:3")


def test_the_summary_names_new_keys_and_the_loads_that_they_fail(ws):
    loads = "Stack().load_state_dict(old)\nStack().load_state_dict(old, strict=False)\n"
    other = "nn.Linear(4, 4).load_state_dict(old)\n"
    imports = "from torch import nn\nfrom stack import Stack\n"
    ws.write({"stack.py": CONTAINER, "test.py": imports + loads + other})
    listed = [line.strip() for line in ws.run("apply", ".").err.splitlines() if line[:1] == " "]
    assert listed == ["stack.py: Stack.layers", "test.py:3"]
