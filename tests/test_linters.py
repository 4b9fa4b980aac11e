"""Code that passed black, flake8 or `mypy --strict` still does after its rewrite."""

import subprocess
import sys
from pathlib import Path

import black
import pytest
from projects import fix_file, project_of

from dpfix.editing import catalogue

CASES = sorted(path.parent for path in (Path(__file__).parent / "golden").glob("*/*/*/after.py"))


def formatted(text, width=88):
    mode = black.Mode({black.TargetVersion.PY310}, width)
    return black.format_str(text, mode=mode)


def complaints(folder):
    done = subprocess.run([sys.executable, "-m", "flake8", "-j1"], cwd=folder, capture_output=True)
    return done.stdout.decode().splitlines()


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    """A sample of the golden cases, as black has them at two widths, and their rewrites."""
    found = {}
    for place, case in enumerate(CASES[::3]):
        width = (79, 88)[place % 2]
        text = formatted((case / "before.py").read_text(encoding="utf-8"), width)
        folder = project_of(case, tmp_path_factory.mktemp("case"), text)
        found[case.name] = text, fix_file(folder)[1]
    return found


def test_black_still_has_nothing_to_change(rewritten):
    clean = {name: new for name, (old, new) in rewritten.items() if formatted(old) == old}
    assert len(clean) > 50
    assert [name for name, new in clean.items() if formatted(new) != new] == []


def test_flake8_finds_nothing_new(rewritten, tmp_path):
    found = []
    for side in (0, 1):
        for name, texts in rewritten.items():
            (tmp_path / f"{name}.py").write_text(texts[side], encoding="utf-8")
        found.append(complaints(tmp_path))
    failing = {line.partition(":")[0] for line in found[0]}
    assert len(rewritten) - len(failing) > 10
    new = [line for line in found[1] if line.partition(":")[0] not in failing]
    # Where no layout suits both tools, that of black is kept.
    assert [line for line in new if "E501" not in line] == []
    for old, _ in (rewritten[Path(line.partition(":")[0]).stem] for line in new):
        assert formatted(old) == old


def test_a_file_that_is_not_blacks_keeps_to_flake8s_width(tmp_path):
    case = next(case for case in CASES if case.name == "optional_mask")
    text = (
        formatted((case / "before.py").read_text(encoding="utf-8"), 79)
        + "SPREAD = [1,\n          2]\n"
    )
    new = fix_file(project_of(case, tmp_path, text))[1]
    assert new != text
    assert max(map(len, new.splitlines())) <= 79


@pytest.mark.parametrize(
    ("settings", "width"),
    [
        ({"pyproject.toml": "[tool.black]\nline-length = 60\n"}, 60),
        ({".flake8": "[flake8]\nmax-line-length = 70\n"}, 70),
    ],
)
def test_the_projects_width_is_kept(settings, width, tmp_path):
    case = next(case for case in CASES if case.name == "container_unregistered_list")
    text = formatted((case / "before.py").read_text(encoding="utf-8"), width)
    project_of(case, tmp_path, text)
    for name, content in settings.items():
        (tmp_path / name).write_text(content)
    new = fix_file(tmp_path)[1]
    assert new != text
    assert formatted(new, width) == new


def test_the_module_of_helpers_is_clean(tmp_path):
    text = catalogue.module_with(catalogue.helpers()[0], catalogue.module_with(["_own_gpu"]))
    (tmp_path / "helpers.py").write_text(text)
    assert formatted(text) == text
    assert complaints(tmp_path) == []


LISTED = """\
from typing import List

from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms: List[nn.Module] = [nn.LayerNorm(4, 1E-5), nn.PReLU(1, .5)]

    def forward(self, x):
        return [norm(x) for norm in self.norms]
"""


def test_an_import_goes_with_its_last_use_and_numbers_keep_their_spelling(tmp_path):
    (tmp_path / "before.py").write_text(LISTED)
    new = fix_file(tmp_path)[1]
    assert new.startswith("from torch import nn\n")
    assert "            [nn.LayerNorm(4, 1E-5), nn.PReLU(1, .5)]" in new
    (tmp_path / "train.py").write_text("from before import *\n")
    assert fix_file(tmp_path)[1].startswith("from typing import List\n")
