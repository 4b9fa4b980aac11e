"""The layers import one way, and the helpers suit the files that they are copied into."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HELPERS = sorted((ROOT / "dpfix" / "editing" / "helpers").glob("[!_]*.py"))


def test_imports_point_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", HELPERS, ids=lambda path: path.stem)
def test_a_helper_suits_old_pythons_and_any_formatter(path):
    text = path.read_text(encoding="utf-8")
    statements = [
        n for n in ast.walk(ast.parse(text, feature_version=(3, 6))) if isinstance(n, ast.stmt)
    ]
    assert all(node.lineno == node.end_lineno for node in statements if not hasattr(node, "body"))
    assert max(map(len, text.splitlines())) <= 79
