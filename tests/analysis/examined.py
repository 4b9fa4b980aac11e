"""A project in a folder, and ways to point at its code."""

import ast
from functools import partial
from textwrap import dedent

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.questions import Project
from dpfix.analysis.project import syntax
from dpfix.analysis.project.texts import Texts
from dpfix.settings import Settings
from dpfix.sources.projects import callers_in
from dpfix.sources.reading import consult

HEADER = "import torch\nfrom torch import nn\n"


def examine(folder, model, **others):
    """The facts about `model.py`. In the other files' names, `__` is a folder's slash."""
    files = {"model": HEADER + dedent(model)} | others
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/').replace('INIT', '__init__')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
    project = Project(Texts(str(folder), partial(callers_in, str(folder)), consult))
    return Facts(project, project.texts.module(str(folder / "model.py")), Settings())


def node(facts, code):
    """The last expression of `model.py` that is written so."""
    list(facts.module.walk())
    found = [n for n in ast.walk(facts.module.node) if isinstance(n, ast.expr)]
    return max((each for each in found if ast.unparse(each) == code), key=syntax.start)


def scope(facts, name):
    return next(each for each in facts.module.walk() if each.name == name)
