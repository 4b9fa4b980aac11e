"""The unsafe fix for a buffer that `forward` rebinds: the new value is copied into it."""

import ast
from typing import NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import How, Kind, only
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import own_name, scope_of
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, change, require, where


class Rebound(NamedTuple):
    writes: list[ast.Attribute]
    registrations: list[ast.AST]


def _copy_in(facts: Facts, rebound: Rebound) -> Fix:
    require(rebound.registrations, "which replica's value should be kept is a design decision")
    for call in rebound.registrations:
        given = facts.origins(syntax.argument(call, 1, "tensor"))
        require(not any(value.is_none for value in given), f"{where(call)} may give it no tensor")
        made = variables.sole_value(syntax.argument(call, 1, "tensor") or ast.Constant(None))
        sizes = list(map(syntax.constant_of, getattr(made, "args", [])))
        is_single = facts.ranks(made) == (0,) or sizes == [1]
        may_grow = any(map(_may_have_dimensions, rebound.writes))
        require(
            not (is_single and may_grow), f"{where(call)} gives it one element, and it may grow"
        )
    edits = [edit for write in rebound.writes for edit in _update(facts, write)]
    return Fix(f"update `{rebound.writes[0].attr}` in place", tuple(edits))


def _may_have_dimensions(write: ast.Attribute) -> bool:
    """Whether an input goes into the value other than as `x.mean()` does, reduced to a number."""
    value = syntax.value_of(write) or write
    inputs = filter(variables.is_parameter, variables.sources(value))
    return not all(any(map(_gives_a_number, syntax.outward(name))) for name in inputs)


def _gives_a_number(node: ast.AST) -> bool:
    is_bare = isinstance(node, ast.Call) and not syntax.arguments(node)
    is_reduced = syntax.last_name(node) in ("mean", "sum", "max", "min", "std", "var", "norm")
    return (is_bare and is_reduced) or syntax.last_name(node) in ("len", "size", "shape")


def _update(facts: Facts, write: ast.Attribute) -> list[Edit]:
    statement = syntax.parent(write)
    require(
        isinstance(statement, ast.Assign) and len(statement.targets) == 1,
        "it is no plain assignment",
    )
    assert isinstance(statement, ast.Assign)
    value, sources = statement.value, variables.sources(statement.value)
    is_resized = any(syntax.last_name(node) in library.TAKES_A_LIST for node in sources)
    is_updated = write.attr in map(own_name, sources) and not only(
        facts.values(value), Kind.CONSTANT
    )
    require(is_updated and not is_resized, f"{where(write)} may give it another size")
    for read in scope_of(write).index.attributes[write.attr]:
        is_earlier = syntax.is_before(read, statement)
        is_saved = is_earlier and facts.use_at(read).name not in ("Add", "Sub", "clone")
        is_used = is_saved and facts.use_at(read).how in (How.OPERAND, How.ESCAPE, How.ATTRIBUTE)
        require(not is_used, f"backward may need the old value, which {where(read)} has used")
    detach = [change(facts, value, op.CallMethod("detach"))] * (syntax.last_name(value) != "detach")
    return [change(facts, statement, op.IntoCall("copy_")), *detach]


IN_PLACE = Form(
    "an update in place",
    _copy_in,
    changes="aliases of the old tensor see the update, no gradient passes through it, and the "
    "first replica's value wins",
)
