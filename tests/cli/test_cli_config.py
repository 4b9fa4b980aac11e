import json

import pytest
from workspace import CONTAINER, EVERY_RUN_IS_LARGE, LOOKUP, LOOKUP_FIXED, LOST_STATE

from dpfix.report.error_table import RUN_ONLY
from dpfix.transforms import RULES
from dpfix.transforms.suppression import KNOWN_RULES

ALIASED = CONTAINER.replace(
    "self.layers = [nn.Linear(4, 4) for _ in range(2)]",
    "self.a = nn.Linear(4, 4)\n        self.b = nn.Linear(4, 4)\n"
    "        self.layers = [self.a, self.b]",
)


@pytest.fixture
def three(ws):
    ws.write({"a.py": LOOKUP, "b.py": CONTAINER, "c.py": LOST_STATE})
    return ws


def test_select_and_ignore(three):
    assert three.reported(".", "--select=lost-state,parameter-lookup") == ["a.py", "c.py"]
    assert three.reported(".", "--ignore=lost-state", "--ignore=module-container") == ["a.py"]
    three.run("apply", ".", "--select=parameter-lookup", status=0)
    assert (three.read("a.py"), three.read("b.py")) == (LOOKUP_FIXED, CONTAINER)


def test_command_line_over_file(three):
    three.write({"pyproject.toml": '[tool.dpfix]\nignore = ["lost-state"]\njobs = 2\n'})
    assert three.reported(".") == ["a.py", "b.py"]
    assert three.reported(".", "--ignore=module-container") == ["a.py"]
    assert three.reported(".", "--select=lost-state") == ["c.py"]


def test_file_is_found_above_the_paths(ws):
    ws.write(
        {
            "repo/pyproject.toml": '[tool.dpfix]\nexclude = ["pkg/old"]\nselect = ["lost-state"]\n',
            "repo/pkg/pyproject.toml": "[tool.other]\n",
            "repo/pkg/new.py": LOST_STATE + LOOKUP,
            "repo/pkg/old/net.py": LOST_STATE,
        }
    )
    assert ws.reported("repo/pkg") == ["repo/pkg/new.py"]


def test_entry(ws):
    ws.write({"net.py": LOOKUP.replace("forward", "generate")})
    assert ws.reported(".") == []
    assert ws.reported(".", "--entry=generate") == ["net.py"]
    ws.write({"pyproject.toml": '[tool.dpfix]\nentry = ["generate"]\n'})
    assert ws.reported(".") == ["net.py"]


def test_registered_lists(ws):
    ws.write(
        {"net.py": ALIASED, "pyproject.toml": '[tool.dpfix]\nregistered-lists = "module-list"'}
    )
    assert "nn.ModuleList(" in ws.run("apply", "--diff", ".").out
    by_name = ws.run("apply", "--diff", ".", "--registered-lists=by-name").out
    assert by_name and "nn.ModuleList(" not in by_name


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exlude = []", "unknown key 'exlude'. Did you mean 'exclude'?"),
        ('registered_lists = "by-name"', "Did you mean 'registered-lists'?"),
        ('ignore = ["lost_state"]', "unknown rule 'lost_state'. Did you mean 'lost-state'?"),
        ('registered-lists = "modulelist"', "Did you mean 'module-list'?"),
        ('entry = "generate"', "entry must be a list of strings"),
        ('entry = ["Net.generate"]', "plain method names"),
        ("jobs = true", "jobs must be a whole number"),
        ("jobs = ", "line 2"),
    ],
)
def test_wrong_configuration(ws, line, message):
    ws.write({"pyproject.toml": f"[tool.dpfix]\n{line}\n", "net.py": LOOKUP})
    error = ws.run("apply", ".", status=2).err
    assert "pyproject.toml: " in error and message in error
    assert ws.read("net.py") == LOOKUP


def test_wrong_options(ws):
    assert "Did you mean 'bound-method'?" in ws.run("check", ".", "--select=bound", status=2).err
    assert "jobs must be" in ws.run("check", ".", "--jobs=0", status=2).err


def test_suppression_comments(ws):
    def commented(comment):
        return LOOKUP.replace(".device)", f".device)  # dpfix: {comment}")

    quiet = {
        "line.py": commented("ignore"),
        "rule.py": commented("ignore[lost-state, parameter-lookup]"),
        "file.py": "# dpfix: ignore-file\n" + LOOKUP,
        "file_rule.py": "# dpfix: ignore-file[parameter-lookup]\n" + LOOKUP,
    }
    loud = {
        "other_file_rule.py": "# dpfix: ignore-file[lost-state]\n" + LOOKUP,
        "other_rule.py": commented("ignore[lost-state]"),
        "string.py": 'HELP = "# dpfix: ignore-file"\n' + LOOKUP,
    }
    ws.write(quiet | loud)
    assert ws.reported(".") == list(loud)
    ws.run("apply", ".", status=0)
    assert {name: ws.read(name) for name in quiet} == quiet


@pytest.mark.parametrize("directive", ["ignore", "ignore-file"])
def test_misspelt_rule_in_a_comment_stops_its_file(ws, directive):
    source = LOOKUP.replace(".device)", f".device)  # dpfix: {directive}[parameter-lokup]")
    ws.write({"bad.py": source + CONTAINER, "good.py": LOOKUP})
    assert (
        "bad.py: ignore comment at line 12: unknown rule 'parameter-lokup'. "
        "Did you mean 'parameter-lookup'?"
    ) in ws.run("apply", ".", status=2).err
    assert (ws.read("bad.py"), ws.read("good.py")) == (source + CONTAINER, LOOKUP_FIXED)


def test_misspelt_rule_in_a_notebook_names_the_cell(ws):
    sources = ["x = 1\n", "y = 1\nz = 2  # dpfix: ignore[lost_state]"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    ws.write({"a.ipynb": json.dumps({"cells": cells})})
    assert "a.ipynb: ignore comment at cell 2, line 2" in ws.run("check", ".", status=2).err


def test_comment_may_name_a_rule_that_only_a_run_gives(ws):
    assert set(KNOWN_RULES) == {*RULES, *RUN_ONLY}
    ws.write({"net.py": "x = 1  # dpfix: ignore[batch-split]\n"})
    ws.run("check", ".", status=0)


def test_a_rule_of_runs_is_not_called_unknown(ws):
    error = ws.run("check", ".", "--select=batch-split", status=2).err
    assert "select cannot name 'batch-split', which only a run reports" in error


def test_empty_select(ws):
    for option in ("--select=", "--select=,"):
        assert "select is empty" in ws.run("check", ".", option, status=2).err
    ws.write({"pyproject.toml": "[tool.dpfix]\nselect = []\n"})
    assert "pyproject.toml: select is empty" in ws.run("check", ".", status=2).err


def test_each_file_has_its_nearest_settings(ws):
    ws.write({"pyproject.toml": '[tool.dpfix]\nignore = ["lost-state"]'})
    ws.write({"sub/pyproject.toml": '[tool.dpfix]\nignore=["parameter-lookup"]\nunsafe-fixes=true'})
    ws.write({"a.py": LOOKUP, "b.py": LOST_STATE, "sub/a.py": LOOKUP, "sub/b.py": LOST_STATE})
    assert ws.reported("a.py", "b.py", "sub/a.py", "sub/b.py") == ["a.py", "sub/b.py"]
    assert ws.reported("-", "--stdin-filename=sub/a.py", stdin=LOOKUP.encode()) == []
    ws.run("apply", ".", "--jobs=2", prelude=EVERY_RUN_IS_LARGE, status=0)
    assert (ws.read("a.py"), ws.read("b.py")) == (LOOKUP_FIXED, LOST_STATE)
    assert ws.read("sub/a.py") == LOOKUP and "copy_(" in ws.read("sub/b.py")


def test_each_file_has_its_nearest_excludes(ws):
    ws.write({"pyproject.toml": '[tool.dpfix]\nexclude = ["a.py", "vendor/**"]'})
    ws.write({"sub/pyproject.toml": '[tool.dpfix]\nexclude = ["/b.py"]'})
    ws.write({"vendor/pyproject.toml": "[tool.dpfix]\nnever-read = 1"})
    ws.write({f"{d}/{n}.py": LOOKUP for d in (".", "sub", "vendor") for n in "ab"})
    assert ws.reported(".") == ws.reported("sub", ".") == ["b.py", "sub/a.py"]
    assert ws.reported(".", "--exclude=a.py") == ["b.py"]


def test_verify_uses_each_files_nearest_configuration(ws):
    source = LOOKUP.replace("(self):", "(self, width):").replace("(6, 3)", "(width['in'], 3)")
    recipe = "{'arguments': [{'in': 6}], 'inputs': ['4x6']}"
    table = '[tool.dpfix.models.Net]\narguments = [{in = 6}]\ninputs = ["4x6"]'
    ws.write({f"{name}/net_{name}.py": source for name in "abc"})
    ws.write({"a/pyproject.toml": f'[tool.dpfix]\nignore = ["parameter-lookup"]\n{table}'})
    ws.write({"b/pyproject.toml": '[tool.dpfix]\nrecipes = "r.py"'})
    ws.write({"b/r.py": f"MODELS = {{'Net': {recipe}}}"})
    ws.write({"pyproject.toml": '[tool.dpfix.models.Net]\nskip = "not now"'})
    done = ws.run("verify", ".", "--fix", "--output-format=json", "-j1", status=1)
    assert [each["status"] for each in json.loads(done.out)] == ["failed", "passed", "skipped"]
    assert ws.read("a/net_a.py") == source != ws.read("b/net_b.py")
