"""Whether the conditions around two pieces of code rule each other out. This is a guess."""

import ast
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dpfix.analysis.project import syntax

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _Claim(NamedTuple):
    """That comparing some expression with a constant gives a result."""

    compare: Callable[[Any, Any], Any]
    constant: Any
    holds: bool


def contradict(one: ast.AST, other: ast.AST) -> bool:
    """So it is under `if n > 1` and `if n == 1`. The same words are taken for the same value."""
    claims = defaultdict(list)
    for subject, claim in (*_claims(one), *_claims(other)):
        claims[syntax.code_of(subject).removeprefix("self.")].append(claim)
    return not all(map(_can_hold, claims.values()))


def _claims(node: ast.AST) -> Iterator[tuple[ast.expr, _Claim]]:
    tests = [(t, arm == "body") for arm in ("body", "orelse") for t in syntax.conditions(node, arm)]
    for test, holds in tests:
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                tests.append((inner, not holds))
            case ast.BoolOp(kind, values) if isinstance(kind, ast.And) == holds:
                tests += [(value, holds) for value in values]
            case ast.Compare(left, [kind], [ast.Constant(constant)]) if type(kind) in _COMPARISONS:
                yield left, _Claim(_COMPARISONS[type(kind)], constant, holds)
            case _:
                yield test, _Claim(lambda value, _: bool(value), 0, holds)


def _can_hold(claims: list[_Claim]) -> bool:
    """If any value suits them all, so does one of their constants or a neighbour of one."""
    constants = [claim.constant for claim in claims]
    numbers = [each for each in constants if isinstance(each, int | float)]
    for value in (*constants, *(n + step for n in numbers for step in (-0.01, 0.01)), "\0"):
        with suppress(TypeError):
            if all(compare(value, constant) == holds for compare, constant, holds in claims):
                return True
    return False
