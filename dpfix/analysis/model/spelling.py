"""Which names a string expression may spell."""

import ast
import re

from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import Value
from dpfix.analysis.project import syntax
from dpfix.analysis.solver import query

ANYTHING = ".*"
_DIGITS = r"\d+"
_FIELD = re.compile(r"(\{[^{}]*\}|%[-\d.]*[a-z])")
_MOST_PATTERNS, _DEEPEST = 32, 4


def patterns(q: Questions, node: ast.AST) -> tuple[str, ...]:
    """A regular expression for each way in which a string may be made."""
    return _spellings(q, node, _DEEPEST) or (ANYTHING,)


@query("values")
def _spellings(q: Questions, node: ast.AST, depth: int) -> list[str]:
    values = q.origins(node) if depth else []
    found = list(dict.fromkeys(p for value in values for p in _patterns(q, value, depth - 1)))
    return found if 0 < len(found) <= _MOST_PATTERNS else [ANYTHING]


def _patterns(q: Questions, value: Value, depth: int) -> list[str]:
    def either(node: ast.AST) -> str:
        found = _spellings(q, node, depth)
        return ANYTHING if ANYTHING in found else f"(?:{'|'.join(found)})"

    def filled(template: str, fillers: list[ast.expr]) -> list[str]:
        pieces = _FIELD.split(template)
        is_plain = len(fillers) == len(pieces) // 2 and set(pieces[1::2]) <= {"{}", "%s", "%d"}
        holes = [either(node) for node in fillers] if is_plain else [ANYTHING] * len(pieces)
        return ["".join(holes[i // 2] if i % 2 else re.escape(p) for i, p in enumerate(pieces))]

    if value.dotted == "int":
        return [_DIGITS]
    match None if value.path else value.node:
        case ast.Constant(value=constant):
            return [re.escape(str(constant))]
        case ast.JoinedStr(values=parts):
            return ["".join(either(_shown_by(part)) for part in parts)]
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(template)), right=right):
            return filled(template, syntax.elements(right))
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return [either(left) + either(right)]
        case ast.Call(func=ast.Attribute(ast.Constant(value=str(template)), "format"), args=args):
            return filled(template, args)
        case ast.Call(func=func, args=[inner]) if q.names.dotted(func) == "builtins.str":
            return list(_spellings(q, inner, depth))
    return [ANYTHING]


def _shown_by(part: ast.expr) -> ast.expr:
    """The `x` of `f"{x}"`, if nothing says how to format it."""
    if isinstance(part, ast.FormattedValue) and part.conversion < 0 and not part.format_spec:
        return part.value
    return part


def may_spell(q: Questions, node: ast.AST, name: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in patterns(q, node))


def evidently_spells(q: Questions, node: ast.AST, name: str) -> bool:
    """Like `may_spell`, but a string that could be anything does not count."""
    if (text := syntax.string_of(node)) is not None:
        return text == name
    known = [pattern for pattern in patterns(q, node) if pattern.replace(ANYTHING, "")]
    return any(re.fullmatch(pattern, name) for pattern in known)
