"""Removes each guard of the rewrites in turn, and checks that a golden case then fails.

python -m benchmarks.mutation [TEXT...]

A guard is a call of `require`, `needed`, `account` or a `check_...` function, a `raise` that
declines, or the uses that a `Form` accounts for. TEXT limits the run to the guards that have it in
their place or code.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from dpfix.analysis.project.files import File
from dpfix.analysis.project.syntax import last_name

ROOT = Path(__file__).parent.parent
_TEST = "tests/test_golden.py::test_findings_and_rewrite"


class Mutant(NamedTuple):
    path: Path
    label: str
    text: str


def mutants() -> Iterator[Mutant]:
    for path in [*sorted(ROOT.glob("dpfix/transforms/**/*.py")), ROOT / "dpfix/editing/support.py"]:
        file, name = File("", path.read_text(encoding="utf-8")), path.relative_to(ROOT)
        for node in ast.walk(file.parse()):
            if found := _without_guard(node):
                (start, end), code = file.span(found[0]), found[1]
                label = f"{name}:{file.line_at(start)} {ast.unparse(found[0])[:70]}"
                yield Mutant(name, label, file.text[:start] + code + file.text[end:])


def _without_guard(node: ast.AST) -> tuple[ast.AST, str] | None:
    """The code to replace, and its replacement."""
    match node:
        case ast.Expr(ast.Call() as call):
            name = last_name(call).lstrip("_")
            return (node, "pass") if name.startswith(("require", "account", "check")) else None
        case ast.Raise(ast.Call() as error) if last_name(error) in ("Decline", "NameTaken"):
            return node, "pass"
        case ast.Call(ast.Name("needed"), [value, _]):
            return node, f"({ast.unparse(value)})"
        case ast.Call(ast.Name("Form"), [_, _, uses, *_]):
            return uses, "lambda facts, subject: ()"
    return None


def passes_tests(mutant: Mutant) -> bool:
    """The tests run on a copy of the package, which comes first on their path."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "dpfix", Path(folder, "dpfix"))
        Path(folder, mutant.path).write_text(mutant.text, encoding="utf-8")
        options = ["-x", "-p", "no:cacheprovider", "-o", f"pythonpath={folder} tests"]
        command = [sys.executable, "-m", "pytest", *options, str(ROOT / _TEST)]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    if status > 1:
        raise RuntimeError(f"pytest could not run without {mutant.label}")
    return status == 0


def main(words: list[str]) -> int:
    chosen = [each for each in mutants() if not words or any(w in each.label for w in words)]
    if not passes_tests(Mutant(Path("unused.py"), "any change", "")):
        print("The golden cases fail as it is.")
        return 2
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = zip(chosen, pool.map(passes_tests, chosen), strict=True)
        survivors = [mutant.label for mutant, has_passed in results if has_passed]
    print(
        *survivors, f"{len(chosen) - len(survivors)} of {len(chosen)} guards are tested", sep="\n"
    )
    return int(bool(survivors))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
