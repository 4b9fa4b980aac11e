"""Each golden case gives its findings and its rewrite. `pytest --regenerate` writes them anew."""

from pathlib import Path

import pytest

from dpfix import core
from dpfix.analysis.corpus import Corpus
from dpfix.settings import Settings

CASES = sorted(path.parent for path in (Path(__file__).parent / "golden").glob("*/*/before.py"))


def run(case, name="before.py", **settings):
    """Any other files in the case's folder are the project around it."""
    path = case / "before.py"
    text = (case / name).read_text(encoding="utf-8")
    project = [other for other in case.rglob("*.py") if other.name != "after.py"]
    corpus = Corpus(project, lambda other: other.read_text(encoding="utf-8"))
    findings = core.find(corpus, path, text, Settings(**settings), parse_whole=True)
    return findings, core.rewrite(corpus, path, text, findings, Settings(**settings))


def listing(findings):
    return "".join(
        f"{f.line}:{f.column} {f.rule} {'fixable' if f.fixable else 'manual'}\n" for f in findings
    )


@pytest.fixture(params=CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def case(request):
    return request.param


def test_findings_and_rewrite(case, request):
    findings, text = run(case)
    before, after = case / "before.py", case / "after.py"
    if request.config.getoption("--regenerate"):
        (case / "findings.txt").write_text(listing(findings))
        after.unlink(missing_ok=True)
        if text != before.read_text(encoding="utf-8"):
            after.write_text(text, encoding="utf-8")
    assert listing(findings) == (case / "findings.txt").read_text()
    assert text == (after if after.exists() else before).read_text(encoding="utf-8")
    assert after.exists() == any(finding.fixable for finding in findings)
    assert all(finding.reason and finding.advice for finding in findings if not finding.fixable)


def test_only_what_was_declined_remains(case):
    declined = [finding.rule for finding in run(case)[0] if not finding.fixable]
    remaining, _ = run(case, "after.py" if (case / "after.py").exists() else "before.py")
    assert [finding.rule for finding in remaining] == declined


def test_shortcuts_change_nothing(case):
    assert run(case, shortcuts=False) == run(case)
