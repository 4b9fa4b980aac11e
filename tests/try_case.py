"""Rewrites programs in a scratch folder, and holds each result to the contract.

    python tests/try_case.py FOLDER...

A folder is laid out like a golden case, but needs only `before.py` and its neighbours.
"""

import difflib
import sys
import tempfile
import warnings
from pathlib import Path

from contract import assert_passes, check_one_device
from projects import fix_file, project_of, verdict


def try_case(case, scratch):
    folder = project_of(case, scratch / case.name)
    before, after = folder / "before.py", folder / "after.py"
    source = before.read_text(encoding="utf-8")
    findings, text = fix_file(folder)
    print(*(f"  {finding.line}: {verdict(finding)}" for finding in findings), sep="\n")
    if text != source:
        changes = list(difflib.unified_diff(source.splitlines(), text.splitlines(), n=0))
        print(*(f"    {line}" for line in changes[-12:] if line[0] != "@"), sep="\n")
        adds_keys = any(finding.fix and finding.fix.adds_keys for finding in findings)
        before.write_text(f"{source}\nADDS_KEYS = {adds_keys}\n", encoding="utf-8")
        after.write_text(text, encoding="utf-8")
        check_one_device(before, after, script=True, compiled=True)
        if all(finding.fixable for finding in findings):
            assert_passes(after)


def main():
    warnings.simplefilter("ignore")
    broken = 0
    for case in map(Path, sys.argv[1:]):
        print(case)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                try_case(case.resolve(), Path(scratch))
            except Exception as error:
                broken += 1
                print(f"  BROKEN: {type(error).__name__}: {str(error)[:400]}")
    print(f"{broken} of {len(sys.argv) - 1} broke the contract")
    return int(bool(broken))


if __name__ == "__main__":
    sys.exit(main())
