"""Runs dpfix in this process on a folder that a test has filled."""

import shutil

from dpfix.engine import Engine
from dpfix.settings import Settings
from dpfix.sources.discovery import Selection, Target


def fix_file(folder, name="before.py", **settings):
    """The findings in one file of a project, and the file's text after the fixes."""
    path = folder / name
    target = Target(name, str(path), root=str(folder))
    settings.setdefault("unsafe_fixes", b"UNSAFE_FIXES" in path.read_bytes())
    outcome = Engine(Selection([target]), Settings(**settings), "diff").fix(target)
    assert not outcome.fault, outcome.fault
    text = (outcome.change.after if outcome.change else path.read_bytes()).decode()
    return [site.finding for site in outcome.found], text


def project_of(case, folder, text=None):
    """A copy of a golden case without its expectations, perhaps with another text for its model."""
    ignored = shutil.ignore_patterns("after.py", "findings.txt", "__pycache__")
    shutil.copytree(case, folder, ignore=ignored, dirs_exist_ok=True)
    if text is not None:
        (folder / "before.py").write_bytes(text.encode())
    return folder


def verdict(finding):
    if not finding.fix:
        return f"{finding.rule} declines: {finding.reason}"
    keys = "".join(f"; adds keys for {attribute}" for attribute in finding.fix.adds_keys)
    return f"{finding.rule} fixes: {finding.fix.summary}{keys}"
