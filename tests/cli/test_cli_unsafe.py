"""Fixes that change one device's behaviour are made only on request, and say what they change."""

import json

import pytest
from workspace import LOST_STATE


def test_by_default_it_is_only_counted(ws):
    ws.write({"net.py": LOST_STATE})
    done = ws.run("apply", "--output-format=json", ".", status=1)
    (finding,) = json.loads(done.out)
    assert (finding["fixable"], finding["safety"]) == (False, "unsafe")
    assert "1 can be rewritten with --unsafe-fixes" in done.err and ws.read("net.py") == LOST_STATE
    (result,) = json.loads(ws.run("check", "--output-format=sarif", ".").out)["runs"][0]["results"]
    assert result["properties"]["changes"] == finding["changes"]


@pytest.mark.parametrize("options", [["--unsafe-fixes"], []])
def test_on_request_it_is_made(ws, options):
    stored = "" if options else "[tool.dpfix]\nunsafe-fixes = true"
    ws.write({"net.py": LOST_STATE, "pyproject.toml": stored})
    assert not ws.findings("--no-unsafe-fixes", ".")[0]["fixable"]
    assert "net.py: lost-state: aliases of the old" in ws.run("apply", *options, ".", status=0).err
    assert "self.centre.copy_(" in ws.read("net.py")
