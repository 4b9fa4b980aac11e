"""The rules' own text is true of the code, and the manual's rule page is that text."""

import ast
import re
from pathlib import Path

import pytest

from dpfix.api import fix_source
from dpfix.transforms import RULES

PAGE = Path(__file__).parent.parent / "docs" / "rules.md"
IMPORTS = "import types\nimport torch\nfrom torch import nn\n\n\n"
HELPERS = re.compile(r"^(def|class) _.*?\n\n\n", re.MULTILINE | re.DOTALL)


def rewritten(rule):
    return "yes" if rule.rewrites else "unsafely" if rule.has_unsafe_fix else "no"


def page():
    rows = "".join(
        f"| [{rule.name}](#{rule.name}) | {rewritten(rule)} | {rule.summary} |\n"
        for rule in RULES.values()
    )
    sections = "".join(f"\n## {r.name}\n\n{r.summary}\n\n{r.explanation}\n" for r in RULES.values())
    intro = PAGE.read_text(encoding="utf-8").partition("| Rule |")[0]
    return f"{intro}| Rule | Rewritten | Finds |\n|---|---|---|\n{rows}{sections}"


def test_the_rule_page_is_current(request):
    if request.config.getoption("--regenerate"):
        PAGE.write_text(page(), encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))
def test_the_example_is_what_happens(rule):
    before, after = re.findall(r"```python\n(.*?)```", rule.explanation, re.DOTALL)
    result = fix_source(IMPORTS + before)
    assert {(f.rule, f.fixable) for f in result.findings} == {(rule.name, rule.rewrites)}
    if rule.has_unsafe_fix:
        result = fix_source(IMPORTS + before, unsafe_fixes=True)
    if rule.rewrites or rule.has_unsafe_fix:
        assert ast.dump(
            ast.parse(HELPERS.sub("", result.source).partition("\n\n\n")[2])
        ) == ast.dump(ast.parse(after))
    else:
        assert fix_source(IMPORTS + after).findings == ()


def test_every_rule_has_golden_cases():
    folders = {path.name for path in (Path(__file__).parent / "golden").iterdir()}
    assert folders == set(RULES)
