"""Finds every mention of a name in a project. Text only says which code need not be parsed."""

import ast
import os
from collections.abc import Iterator

from dpfix.analysis.project import syntax
from dpfix.analysis.project.names import Names, Referent
from dpfix.analysis.project.scopes import Module, Scope, name_of
from dpfix.analysis.solver import query

MOST_FILES = 200
"""A word in more files is sought only in the nearest, and `unseen` says so."""


_FEW_FILES = 20


@query("nearest")
def nearest(names: Names, word: str, scope: Scope) -> list[Module]:
    """The files that have a word, from a scope's own outwards, but at most `MOST_FILES`."""
    home, modules = scope.module, names.texts.having(word)
    if len(modules) > MOST_FILES:
        folder, naming = home.file.folder, set(names.texts.having(scope.name))
        close = [m for m in modules if m in naming or m.file.folder == folder]
        modules = [*close, *_with_own(names, word)] if _is_a_base(scope) else close
    return list(dict.fromkeys([home, *modules]))[:MOST_FILES]


@query("files")
def _with_own(names: Names, word: str) -> list[Module]:
    return [module for module in names.texts.having(word) if f"self.{word}" in module.file.text]


def _is_a_base(scope: Scope) -> bool:
    """The users of a base class may all know it by a subclass's name."""
    bases = (b for other in scope.module.index.inner for b in getattr(other.node, "bases", ()))
    return scope.name in map(syntax.last_name, bases)


def neighbours(names: Names, scope: Scope) -> list[Module]:
    """A scope's file, those that name it, and those beside it, but no more than a few."""
    folder = os.path.dirname(scope.file.path)
    beside = [names.texts.module(p) for p in names.texts.paths if os.path.dirname(p) == folder]
    return list(dict.fromkeys([scope.module, *names.texts.having(scope.name), *beside]))[
        :_FEW_FILES
    ]


def unseen(names: Names, word: str, home: Module) -> Iterator[syntax.Unseen]:
    """A marker for whatever mentions a word, but cannot be read or is too much to read."""
    modules = names.texts.having(word)
    if len(modules) > MOST_FILES:
        yield home.unseen(f"more than {MOST_FILES} files mention `{word}`, too many to check")
        return
    for module in modules:
        if word in module.file.opaque or not module.is_readable:
            yield module.unseen()


def calls_of(names: Names, *dotted: str) -> Iterator[ast.expr]:
    """Where the project names one of some outside functions."""
    for name in dotted:
        yield from references(names, name, name.rpartition(".")[2])


def references(
    names: Names,
    target: Referent,
    word: str,
    within: Module | None = None,
    also: str = "",
    *,
    is_bounded: bool = False,
) -> Iterator[ast.expr]:
    """The expressions that name something, under its own name or another, the nearest first.

    `also` spares the functions whose text lacks a second word.
    """
    key = target, word, within, also, is_bounded
    return names.kept(key, lambda: _references(names, *key))


def _references(
    names: Names, target: Referent, word: str, within: Module | None, also: str, is_bounded: bool
) -> Iterator[ast.expr]:
    words = [word]
    for spelling in words:
        modules = [within] if within else names.texts.having(spelling)
        if isinstance(target, Scope) and target.module in modules:
            modules = list(dict.fromkeys([target.module, *modules]))
        modules = modules[:MOST_FILES] if is_bounded else modules
        for scope in (s for module in modules for s in module.scopes_with(spelling, also)):
            index = scope.index
            renamed = [n for n in index.spelled[spelling] if isinstance(n, ast.alias)]
            others = [name_of(alias) for alias in renamed if alias.asname]
            for node in index.mentions(spelling):
                if target in names.resolve(node):
                    yield node
                    others += _assigned_names(node)
            words += [other for other in dict.fromkeys(others) if other not in words]


def _assigned_names(node: ast.AST) -> list[str]:
    """The `Base` of `Base = Net`."""
    while isinstance(syntax.parent(node), ast.IfExp | ast.BoolOp):
        node = syntax.parent(node)
    return [target.id for target in syntax.targets_of(node) if isinstance(target, ast.Name)]
