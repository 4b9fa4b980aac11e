import pytest
from workspace import LOOKUP, LOOKUP_FIXED, LOST_STATE

from dpfix.api import SourceError, UsageError, fix_source


def test_source_in_source_and_findings_out():
    result = fix_source(LOOKUP + LOST_STATE)
    assert result.source == LOOKUP_FIXED + LOST_STATE
    assert [(f.rule, f.line, f.fixable) for f in result.findings] == [
        ("parameter-lookup", 12, True),
        ("lost-state", 23, False),
    ]


def test_form_is_kept_and_a_coding_line_does_not_apply_to_text():
    def saved(text):
        return ("\ufeff# coding: latin-1\n# 模型\n" + text).replace("\n", "\r\n").rstrip()

    assert fix_source(saved(LOOKUP)).source == saved(LOOKUP_FIXED)


def test_options():
    assert fix_source(LOOKUP, ignore=["parameter-lookup"]).source == LOOKUP
    assert fix_source(LOOKUP, select=["lost-state"]).findings == ()
    assert fix_source(LOOKUP.replace("forward", "generate"), entry=["generate"]).findings


def test_path_brings_in_the_package(ws):
    caller = "from .net import Net\nclass Big(Net):\n def forward(self, x):\n  return self.run(x)\n"
    ws.write({"pkg/__init__.py": "", "pkg/big.py": caller})
    source = LOOKUP.replace("forward", "run")
    ws.write({"pkg/net.py": source})
    assert not fix_source(source).findings
    assert fix_source(source, path=ws.root / "pkg/net.py").findings
    assert ws.read("pkg/net.py") == source


def test_errors():
    with pytest.raises(SourceError, match="syntax error at line 1"):
        fix_source("def f(:\n")
    with pytest.raises(UsageError, match="Did you mean 'lost-state'"):
        fix_source(LOOKUP, select=["lost"])
