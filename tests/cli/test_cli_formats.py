import json
import os
import subprocess

import pytest
from workspace import CONTAINER, LOOKUP, LOOKUP_FIXED, LOST_STATE

AWKWARD = "[bold]a, b:%0A\x1b[31m\n模型.py"


def test_concise(ws):
    ws.write({"net.py": LOOKUP, "state.py": LOST_STATE})
    net, state = ws.run("check", ".", "--output-format=concise", status=1).out.splitlines()
    assert net.startswith("net.py:12:45: parameter-lookup ") and net.endswith("[fixable]")
    assert state.startswith("state.py:11:9: lost-state ") and "[fixable]" not in state


def test_json_is_sorted_and_relative_only_beneath_the_working_directory(ws):
    ws.write({"here/b.py": LOOKUP, "here/a.py": LOST_STATE, "there/c.py": CONTAINER})
    found = ws.findings("b.py", str(ws.root / "here/a.py"), "../there", cwd="here", status=1)
    assert [(f["path"], f["line"], f["column"], f["rule"], f["fixable"]) for f in found] == [
        (str(ws.root / "there/c.py"), 7, 9, "module-container", True),
        ("a.py", 11, 9, "lost-state", False),
        ("b.py", 12, 45, "parameter-lookup", True),
    ]
    assert all(finding["message"] for finding in found)


def test_json_of_nothing_is_an_empty_array(ws):
    done = ws.run("check", ".", "--output-format=json", status=0)
    assert json.loads(done.out) == []
    assert "No Python files" in done.err


def test_sarif(ws):
    ws.write({"my net.py": LOOKUP, "bad.py": "def f(:\n"})
    log = json.loads(ws.run("check", ".", "--output-format=sarif", status=2).out)
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    (result,) = run["results"]
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    location = result["locations"][0]["physicalLocation"]
    assert location["artifactLocation"] == {"uri": "my%20net.py"}
    assert (location["region"]["startLine"], location["region"]["startColumn"]) == (12, 45)
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "syntax error" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_users_text_stays_text(ws):
    ws.write({AWKWARD: LOOKUP.replace(".device)", ".device)  # [/red] \x1b[2J \u202e")})
    full = ws.run("check", ".", status=1).out
    assert "[bold]a, b:%0A\\x1b[31m\\n模型.py:12:45:" in full
    assert "# [/red] \\x1b[2J \\u202e" in full
    assert ws.reported(".") == [AWKWARD]
    (annotation,) = ws.run("check", ".", "--output-format=github").out.splitlines()
    assert annotation.startswith(
        "::error title=dpfix (parameter-lookup),"
        "file=[bold]a%2C b%3A%250A\\x1b[31m%0A模型.py,line=12,endLine=12,col=45,"
    )


def test_output_survives_a_narrow_encoding(ws):
    ws.write({"模型.py": LOOKUP})
    ws.env["PYTHONIOENCODING"] = "ascii"
    assert ws.run("check", ".", status=1).out.startswith("\\u6a21\\u578b.py:12:45:")


def test_statistics(ws):
    ws.write({"zoo/a/x/1.py": LOOKUP, "zoo/a/2.py": LOOKUP, "zoo/3.py": LOST_STATE})
    rows = [line.split() for line in ws.run("check", "zoo", "--statistics").out.splitlines()]
    assert [row for row in rows if row][-6:] == [
        ["found", "fixable", "rule"],
        ["2", "2", "parameter-lookup"],
        ["1", "0", "lost-state"],
        ["found", "fixable", "folder"],
        ["2", "2", "zoo/a"],
        ["1", "0", "zoo"],
    ]
    assert len(ws.findings("zoo", "--statistics")) == 3


@pytest.mark.parametrize("args", [["check"], ["apply", "--diff"], ["apply"]])
def test_closed_pipe(ws, args):
    ws.write({"net.py": LOOKUP, "state.py": LOST_STATE})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        ws.command(*args, "."), stdout=writer, stderr=subprocess.PIPE, cwd=ws.root, text=True
    )
    os.close(writer)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Checked 2 files") and "Error" not in done.stderr
    assert ws.read("net.py") == (LOOKUP_FIXED if args == ["apply"] else LOOKUP)


def test_sarif_has_what_code_scanning_requires(ws):
    log = json.loads(ws.run("check", ".", "--output-format=sarif").out)
    assert log["$schema"].endswith("sarif-2.1.0.json")
    rules = log["runs"][0]["tool"]["driver"]["rules"]
    assert {"lost-state", "batch-split", "replica-error"} <= {rule["id"] for rule in rules}
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"])
        assert len(rule["fullDescription"]["text"]) <= 1000 and rule["help"]["text"]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("source", [LOOKUP, LOOKUP.splitlines(keepends=True)], ids=["str", "list"])
def test_sarif_region_of_a_notebook_is_in_its_json(ws, source, indent):
    cells = [{"cell_type": "markdown", "source": "é"}, {"cell_type": "code", "source": source}]
    ws.write({"a.ipynb": json.dumps({"cells": cells}, indent=indent, ensure_ascii=False)})
    (result,) = json.loads(ws.run("check", ".", "--output-format=sarif").out)["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    line = ws.read("a.ipynb").splitlines()[region["startLine"] - 1]
    held = json.loads(line[region["startColumn"] - 1 : region["endColumn"] - 1])
    assert held == (source if source == LOOKUP else source[-1])


@pytest.mark.parametrize("output_format", ["full", "concise", "json", "github", "sarif"])
@pytest.mark.parametrize("args", [["check", "--statistics"], ["apply", "--diff"]])
def test_file_name_cannot_start_a_workflow_command(ws, args, output_format):
    names = ["::warning::a.py", " \t::warning::b.py", "c\n::warning::c.py", "\xa0::warning::/d.py"]
    ws.write(dict.fromkeys(names, CONTAINER + LOST_STATE) | {"::warning::bad.py": "def f(:"})
    done = ws.run(*args, ".", f"--output-format={output_format}", status=2)
    commands = [line for line in (done.out + done.err).split("\n") if line.strip().startswith("::")]
    assert all(line.startswith("::error title=dpfix") for line in commands)
    assert bool(commands) == (output_format == "github")
