"""Declines a dict whose keys PyTorch may not accept as the names of children."""

from __future__ import annotations

import ast

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.contents import addition
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import default_of
from dpfix.analysis.value import Value
from dpfix.rewriting.edits import Decline, brief


def check_keys(facts: Facts, whole: Value) -> None:
    for given in facts.usage.from_callers(whole):
        for key in _first_keys(given.node):
            _check_key(facts, key)
        for alias in facts.contents.aliases(given.via or given.node):
            _check_added_key(facts, alias)


def _check_added_key(facts: Facts, alias: ast.expr) -> None:
    outer = tree.parent(alias)
    if isinstance(outer, ast.Subscript) and tree.is_store(outer):
        _check_key(facts, outer.slice)
    elif added := addition(alias):
        for key in _first_keys(variables.sole_value(added[0])):
            _check_key(facts, key)


def _check_key(facts: Facts, key: ast.AST) -> None:
    spellings = [key.arg] if isinstance(key, ast.keyword) else _spellings(facts, key)
    for text in spellings or [None]:
        if text is None:
            raise Decline(f"the key `{brief(key)}` may not be a name that PyTorch accepts")
        if not text or "." in text or text in torchlib.MODULE_ATTRIBUTES or text[0] == "_":
            raise Decline(f"PyTorch does not accept the key {text!r}")


def _spellings(facts: Facts, key: ast.AST) -> list[str | None]:
    """The strings that a key may be, with 0 for any integer in them; None if unknown."""
    values = [value for given in facts.values.of(key) for value in _given_or_default(facts, given)]
    return [_spelling(facts, value) for value in values]


def _spelling(facts: Facts, value: Value) -> str | None:
    node = value.node
    if (literal := tree.string_of(node)) is not None:
        return literal
    is_text = isinstance(node, ast.JoinedStr) or tree.last_name(node) in ("str", "format")
    text = "".join(tree.string_of(n) or "" for n in ast.walk(node))
    inserted = [name for name in tree.find_all(node, ast.Name) if name.id != "str"]
    is_whole = all(_is_integer(facts, name) for name in inserted) and not value.depth
    is_whole = is_whole and not tree.find_all(node, ast.Div)
    return f"{text}0" if (is_text or text) and is_whole else None


def _given_or_default(facts: Facts, value: Value) -> list[Value]:
    given, contents = facts.usage.from_callers(value), facts.contents
    if not (isinstance(value.node, ast.arg) and (default := default_of(value.node))):
        return given
    defaults = facts.values.of(default)
    for _ in range(value.depth):
        defaults = [item for whole in defaults for item in contents.iterated(whole)]
    is_left_out = defaults and not facts.usage.passed(value.node)
    return defaults if is_left_out else given + defaults


def _is_integer(facts: Facts, name: ast.Name) -> bool:
    return all(
        value.ref == "int" or type(getattr(value.node, "value", None)) is int
        for value in facts.values.of(name)
    )


def _first_keys(node: ast.AST) -> list[ast.AST]:
    """The keys that a dict is made with. An opaque source stands for its own keys."""
    if isinstance(node, ast.Dict):
        return [key or value for key, value in zip(node.keys, node.values, strict=True)]
    if isinstance(node, ast.DictComp):
        return [node.key]
    if isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp):
        pairs = node.elts if isinstance(node, ast.List | ast.Tuple) else [node.elt]
        return [
            pair.elts[0] if isinstance(pair, ast.Tuple) and pair.elts else pair for pair in pairs
        ]
    if isinstance(node, ast.Call) and tree.last_name(node) in ("dict", "OrderedDict"):
        return [*node.keywords, *(key for source in node.args for key in _first_keys(source))]
    return [node]
