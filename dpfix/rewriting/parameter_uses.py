"""Declines where code needs the parameters themselves, and a replica's copies would not do."""

from __future__ import annotations

import ast

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.value import Kind, has
from dpfix.rewriting.edits import Decline, brief

_ONLY_ON_PARAMETERS = ("requires_grad", "requires_grad_", "grad", "is_leaf", "register_hook")


def check_copies_suffice(facts: Facts, call: ast.Call) -> None:
    """Check each lookup in the expression around a call, since they may be zipped or chained."""
    whole = [node for node in tree.outward(call) if isinstance(node, ast.expr)][-1]
    for lookup in tree.find_all(whole, ast.Call):
        if tree.last_name(lookup) in torchlib.YIELDS_PARAMETERS:
            _follow(facts, lookup, whole)


def _follow(facts: Facts, call: ast.Call, whole: ast.expr) -> None:
    """Follow the parameters through the function, and into those that they are handed to."""
    pending = _parameters_from(facts, call)
    for lambda_ in tree.find_all(whole, ast.Lambda):
        pending += [use for arg in lambda_.args.args for use in variables.uses(arg)]
    seen = set(pending)
    for node in pending:
        _check_use(node)
        following = _onward(facts, node)
        pending += [new for new in following if new not in seen]
        seen.update(following)


def _check_use(node: ast.expr) -> None:
    attribute, taker = tree.attribute_on(node), tree.call_taking(node)
    if attribute and attribute.attr in _ONLY_ON_PARAMETERS:
        raise Decline(f"`{attribute.attr}` means something else on a replica's copies")
    if taker and tree.last_name(taker) in ("isinstance", "type", "id"):
        raise Decline("a replica's copies are plain tensors, not the parameters themselves")
    is_spread = isinstance(tree.parent(node), ast.Starred)
    keeper = tree.call_taking(tree.parent(node)) if is_spread else taker
    if keeper and _keeps_parameters(keeper, is_spread):
        raise Decline(f"`{brief(keeper.func)}` may need the parameters themselves")
    if _is_changed(node):
        raise Decline("it changes the parameters, and a replica's copies are thrown away")


def _onward(facts: Facts, node: ast.expr) -> list[ast.expr]:
    attribute, taker = tree.attribute_on(node), tree.call_taking(node)
    if attribute and attribute.attr == "data":
        return facts.contents.aliases(attribute)
    if not (taker and (function := facts.values.callee(taker))):
        return []
    given = function.receiving(taker, node)
    uses = [use for parameter in given for use in variables.uses(parameter)]
    return uses + [element for use in uses for element in facts.ownership.taken_from(use)]


def _parameters_from(facts: Facts, call: ast.Call) -> list[ast.expr]:
    """The expressions that give the parameters, together or one at a time."""
    found = facts.contents.aliases(call) + facts.ownership.taken_from(call)
    for node in found:
        outer = _collector(facts, node)
        if outer and outer not in found:
            found += facts.contents.aliases(outer) + facts.ownership.taken_from(outer)
    return found


def _collector(facts: Facts, node: ast.expr) -> ast.expr | None:
    """The expression that gathers what a node gives into a new collection."""
    outer, taker = tree.parent(node), tree.call_taking(node)
    if taker and tree.last_name(taker) in ("dict", "filter", "chain", "sorted"):
        return taker
    if isinstance(outer, tree.Comprehension) and tree.field_of(node) in ("elt", "value"):
        return outer
    if isinstance(outer, ast.BinOp) and has(facts.values.of(outer), Kind.LIST):
        return outer
    return None


def _keeps_parameters(call: ast.Call, is_spread: bool) -> bool:
    """An optimiser or another class, or an autograd function whose `backward` may look again."""
    name = tree.last_name(call)
    return (
        name == "apply"
        or (is_spread and name not in ("zip", "chain"))
        or (name[:1].isupper() and not name.endswith(("Tensor", "Variable")))
    )


def _is_changed(node: ast.expr) -> bool:
    outer, method, taker = tree.parent(node), tree.method_call_on(node), tree.call_taking(node)
    is_part_set = (
        isinstance(outer, ast.Attribute | ast.Subscript)
        and outer.value is node
        and tree.is_store(outer)
    )
    names = [tree.last_name(method)] if method else []
    names += [tree.last_name(taker)] if taker and taker.args[:1] == [node] else []
    is_in_place = any(name.endswith("_") and not name.endswith("__") for name in names)
    return is_part_set or is_in_place or tree.is_store(node)
