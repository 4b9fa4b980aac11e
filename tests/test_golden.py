"""Each golden case gives its findings and its rewrite. `pytest --regenerate` writes them anew."""

import re
from pathlib import Path

import pytest
from layouts import LAYOUTS, is_python, tree_of
from projects import fix_file, project_of, verdict

CASES = sorted(path.parent for path in (Path(__file__).parent / "golden").glob("*/*/*/before.py"))


@pytest.fixture(params=CASES, ids=lambda case: "/".join(case.parts[-3:]))
def case(request):
    return request.param


def folder_for(findings):
    if not findings:
        return "quiet"
    return "fixes" if all(finding.fixable for finding in findings) else "declines"


def test_findings_and_rewrite(case, request, tmp_path):
    findings, text = fix_file(project_of(case, tmp_path))
    listing = "".join(f"{f.line}:{f.column} {verdict(f)}\n" for f in findings)
    before, after = case / "before.py", case / "after.py"
    if request.config.getoption("--regenerate"):
        (case / "findings.txt").write_text(listing, encoding="utf-8")
        after.unlink(missing_ok=True)
        if text.encode() != before.read_bytes():
            after.write_bytes(text.encode())
    assert listing == (case / "findings.txt").read_text(encoding="utf-8")
    assert text.encode() == (after if after.exists() else before).read_bytes()
    assert after.exists() == any(finding.fixable for finding in findings)
    assert all(finding.reason and finding.advice for finding in findings if not finding.fixable)
    assert case.parent.name == folder_for(findings)
    assert any(f.fix and f.fix.adds_keys for f in findings) == (
        after.exists() and "ADDS_KEYS = True" in text
    )


def test_only_what_was_declined_remains(case, tmp_path):
    findings, text = fix_file(project_of(case, tmp_path))
    remaining, again = fix_file(project_of(case, tmp_path, text))
    assert [f.rule for f in remaining] == [f.rule for f in findings if not f.fixable]
    assert again == text


def test_shortcuts_change_nothing(case, tmp_path):
    project = project_of(case, tmp_path)
    assert fix_file(project, shortcuts=False) == fix_file(project)


def test_layout_changes_nothing(case, tmp_path):
    """The findings are the same but for their places, and so is the tree of the rewritten code."""

    def outcome():
        findings, text = fix_file(tmp_path)
        listing = [f"{finding.message} {verdict(finding)}" for finding in findings]
        return [re.sub(r"(\.py:|line )\d+", r"\1", line) for line in listing], text

    project_of(case, tmp_path)
    expected, fixed = outcome()
    texts = {path: path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.py")}
    for layout in LAYOUTS:
        for path, text in texts.items():
            if is_python(text):
                changed = layout(text)
                assert tree_of(changed) == tree_of(text)
                path.write_text(changed, encoding="utf-8")
        comments = (tmp_path / "before.py").read_text(encoding="utf-8").count("# no_grad")
        found, text = outcome()
        assert found == expected, layout.__name__
        assert tree_of(text) == tree_of(fixed), layout.__name__
        assert text.count("# no_grad") == comments, layout.__name__
