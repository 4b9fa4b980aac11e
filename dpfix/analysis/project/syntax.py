"""Questions about where a node stands in its syntax tree."""

import ast
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TypeVar, get_args

Def = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.AsyncFor | ast.While | Comprehension

_OPENS_SCOPE = Def | ast.Lambda | ast.ClassDef | ast.Module
_HAS_NO_PARTS = (ast.Name, ast.Constant, *get_args(_OPENS_SCOPE))
_TOKENS = ast.expr_context | ast.operator | ast.unaryop | ast.boolop | ast.cmpop
_ALWAYS_RUN = ("test", "iter", "finalbody", "subject", "items")


Answer = TypeVar("Answer")


def kept_on_the_node(function: Callable[[Any], Answer]) -> Callable[[Any], Answer]:
    """For a question about a node alone. Its answer is shared, so must not be changed."""
    key = f"_{function.__name__}"

    @wraps(function)
    def ask(node: Any) -> Answer:
        known: dict[str, Answer] = node.__dict__
        if key not in known:
            known[key] = function(node)
        return known[key]

    return ask


class Unseen(ast.expr):
    """Stands for code that mentions a name, but that a search could not read."""

    _fields = ()
    why: str


def parent(node: Any) -> ast.AST:
    """The node around this one. A scope's index records it, and the field that holds the node."""
    around: ast.AST = node._parent
    return around


def field_of(node: Any) -> str:
    field: str = node._field
    return field


def start(node: Any) -> tuple[int, int]:
    """A node without a place of its own, such as a comprehension's `for`, has its parent's."""
    return (node.lineno, node.col_offset) if hasattr(node, "lineno") else start(parent(node))


def end(node: Any) -> tuple[int, int]:
    return (node.end_lineno, node.end_col_offset) if hasattr(node, "lineno") else end(parent(node))


def covers(node: ast.AST, line: int) -> bool:
    return start(node)[0] <= line <= end(node)[0]


def is_before(one: ast.AST, other: ast.AST) -> bool:
    return start(one) < start(other)


def outward(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those around it, short of the function, class or module that holds it."""
    while True:
        yield node
        node = parent(node)
        if isinstance(node, _OPENS_SCOPE):
            return


def is_in_header(node: ast.AST) -> bool:
    """Whether a node in a function is in a default value or an annotation of it."""
    while not isinstance(outer := parent(node), _OPENS_SCOPE):
        node = outer
    return field_of(node) != "body"


def is_inside(node: ast.AST, outer: ast.AST) -> bool:
    while node is not outer and not isinstance(node, ast.Module):
        node = parent(node)
    return node is outer


def statement_of(node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = parent(node)
    return node


def whole_expression(node: ast.expr) -> ast.expr:
    return [outer for outer in outward(node) if isinstance(outer, ast.expr)][-1]


@kept_on_the_node
def branches(node: ast.AST) -> dict[ast.AST, str]:
    """The conditions and loops that decide whether a node runs, each with the arm it is in."""
    found = {}
    for inner in outward(node):
        outer, field = parent(inner), field_of(inner)
        if isinstance(outer, ast.BoolOp):
            if inner is not outer.values[0]:
                found[inner] = field
        elif isinstance(outer, ast.If | ast.IfExp | ast.match_case | ast.Assert | Loop):
            if field not in _ALWAYS_RUN:
                found[outer] = field
        elif hasattr(outer, "handlers") and field not in _ALWAYS_RUN:
            found[outer] = field
    return found


def loops(node: ast.AST) -> set[ast.AST]:
    return {outer for outer in branches(node) if isinstance(outer, Loop)}


def exclude_each_other(one: ast.AST, other: ast.AST) -> bool:
    arms = branches(other)
    return loops(one).isdisjoint(arms) and any(
        isinstance(outer, ast.If | ast.IfExp) and arms.get(outer, arm) != arm
        for outer, arm in branches(one).items()
    )


def conditions(node: ast.AST, arm: str = "") -> list[ast.expr]:
    """The tests that decide whether a node runs; if asked, only where it is in a certain arm."""
    choices = [outer for outer, own in branches(node).items() if arm in ("", own)]
    return [outer.test for outer in choices if isinstance(outer, ast.If | ast.IfExp)]


def caught(node: ast.AST, *, may_raise: bool = False) -> set[str]:
    """The errors of a node that the code around it goes on after. A bare `except` names all.

    `may_raise` also counts a handler that ends in an error of its own.
    """
    kinds: list[ast.expr] = []
    for inner in outward(node):
        outer = parent(inner) if field_of(inner) == "body" else None
        for handler in getattr(outer, "handlers", []):
            if may_raise or not isinstance(handler.body[-1], ast.Raise):
                kinds += elements(handler.type or ast.Name("Exception"))
        for item in getattr(outer, "items", []):
            kinds += (
                getattr(item.context_expr, "args", [])
                if last_name(item.context_expr) == "suppress"
                else []
            )
    return {last_name(kind).removeprefix("Base") for kind in kinds}


def is_tried(node: ast.AST) -> bool:
    """Whether a node is in any part of a `try`."""
    return any(hasattr(outer, "handlers") for outer in branches(node))


def alternatives(node: ast.expr) -> list[ast.expr]:
    """The expressions whose value `a if c else b` or `a or b` may have."""
    if isinstance(node, ast.IfExp):
        return alternatives(node.body) + alternatives(node.orelse)
    if isinstance(node, ast.BoolOp):
        return [option for value in node.values for option in alternatives(value)]
    return [node]


def has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def operands(node: ast.AST) -> list[ast.expr]:
    return [inner for inner in ast.iter_child_nodes(node) if isinstance(inner, ast.expr)]


def elements(node: ast.expr) -> list[ast.expr]:
    """Those of a list or tuple that is written out; otherwise the node alone."""
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]


def value_of(target: Any) -> ast.expr | None:
    """The expression that is assigned to a target, also in `a, b = x, y`."""
    outer = parent(target)
    if isinstance(outer, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return outer.value
    if isinstance(outer, ast.Tuple | ast.List):
        whole = value_of(outer)
        if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(outer.elts):
            if not has_star(whole.elts + outer.elts):
                return whole.elts[outer.elts.index(target)]
    return None


def targets_of(value: ast.AST) -> list[ast.expr]:
    outer = parent(value)
    if isinstance(outer, ast.Assign) and outer.value is value:
        return outer.targets
    if isinstance(outer, ast.AnnAssign | ast.NamedExpr) and outer.value is value:
        return [outer.target]
    return []


def is_load(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def is_store(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def is_augmented(node: ast.AST) -> bool:
    return isinstance(parent(node), ast.AugAssign) and field_of(node) == "target"


def is_declaration(node: ast.AST) -> bool:
    """The target of `x: int`, which binds nothing."""
    outer = parent(node)
    return isinstance(outer, ast.AnnAssign) and outer.value is None and outer.target is node


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def is_empty_dict(node: ast.AST | None) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) in ("dict", "OrderedDict") and not arguments(node)
    return isinstance(node, ast.Dict) and not node.keys


def constant_of(node: ast.AST | None) -> object:
    """The value of a literal, or else None."""
    return node.value if isinstance(node, ast.Constant) else None


def is_identity_test(node: ast.AST) -> bool:
    """`is` or `in`, which give a plain truth value even for tensors."""
    kinds = ast.Is | ast.IsNot | ast.In | ast.NotIn
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], kinds)


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`, of `c` and of a call to either; otherwise empty."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def root_of(node: ast.AST) -> ast.AST:
    """The `a` of `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def receiver_of(node: ast.AST) -> ast.expr | None:
    """The `a` of `a.b` and of `a.b()`."""
    member = node.func if isinstance(node, ast.Call) else node
    return member.value if isinstance(member, ast.Attribute) else None


def attribute_on(node: ast.AST) -> ast.Attribute | None:
    outer = parent(node)
    return outer if isinstance(outer, ast.Attribute) else None


def call_of(node: ast.AST) -> ast.Call | None:
    """The call that calls this node."""
    outer = parent(node)
    return outer if isinstance(outer, ast.Call) and outer.func is node else None


def call_taking(node: ast.AST) -> ast.Call | None:
    """The call that has this node as an argument."""
    outer = parent(node)
    if isinstance(outer, ast.keyword):
        outer = parent(outer)
    return outer if isinstance(outer, ast.Call) and outer.func is not node else None


def arguments(call: ast.Call) -> list[ast.expr]:
    return call.args + [keyword.value for keyword in call.keywords]


def keyword(call: ast.AST, name: str) -> ast.expr | None:
    given = call.keywords if isinstance(call, ast.Call) else []
    return next((keyword.value for keyword in given if keyword.arg == name), None)


def argument(call: ast.AST, place: int, name: str = "") -> ast.expr | None:
    """A call's argument, be it passed by position or by keyword."""
    given = call.args if isinstance(call, ast.Call) else []
    return given[place] if place < len(given) else keyword(call, name)


def keyword_name(node: ast.AST) -> str | None:
    """The `key` of `f(key=node)`."""
    outer = parent(node)
    return outer.arg if isinstance(outer, ast.keyword) else None


def is_unpacked(node: ast.AST) -> bool:
    """`*node` or `**node`."""
    outer = parent(node)
    return isinstance(outer, ast.Starred) or (isinstance(outer, ast.keyword) and not outer.arg)


def is_packed(node: ast.AST) -> bool:
    """The parameter `*args` or `**kwargs`."""
    return field_of(node) in ("vararg", "kwarg")


def is_spread(call: ast.Call) -> bool:
    return has_star(call.args) or any(keyword.arg is None for keyword in call.keywords)


def same(one: ast.AST, other: ast.AST) -> bool:
    return code_of(one) == code_of(other)


@kept_on_the_node
def code_of(node: ast.AST) -> str:
    """An expression's code, the same however it is laid out."""
    return ast.unparse(node)


@kept_on_the_node
def _walk(node: ast.AST) -> list[ast.AST]:
    found = [node]
    for outer in found:
        if not isinstance(outer, _HAS_NO_PARTS):
            found += (n for n in ast.iter_child_nodes(outer) if not isinstance(n, _TOKENS))
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    """A node and those in it, short of the functions and classes it defines, which are scopes."""
    return _walk(node).copy()


def walk_body(function: Any) -> list[ast.AST]:
    body = function.body if isinstance(function.body, list) else [function.body]
    return [node for statement in body for node in walk(statement)]
