"""The natural form for a plain container of layers: `nn.ModuleList` or `nn.ModuleDict`."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    How,
    Inside,
    Kind,
    Search,
    Use,
    Value,
    has,
    named,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import function_of, in_same_scope, own_name, scope_of
from dpfix.editing import operations as op
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, needed, require, where
from dpfix.transforms.shared import loose_layers, per_replica, registering
from dpfix.transforms.shared.containers import Container

_PLAIN_NAMES = {Kind.LIST: "list", Kind.TUPLE: "tuple", Kind.DICT: "dict"}
_KEY = re.compile(r"(\(\?:)*([^\W_]|\\d)([\w|()?:+ -]|\\[d -])*")
"""A pattern of `Facts.patterns` that can spell no dot, and starts with no underscore."""

_READS_A_DICT = ("keys", "values", "items", "list", "sorted", "")

_LACKING = "copy get index count"


def _stores(facts: Facts, container: Container) -> dict[ast.AST, ast.expr]:
    """Each `self.name = value`."""
    nodes = [write.node for write in facts.certain.writes(container.attribute)]
    return {node: value for node in nodes if own_name(node) and (value := syntax.value_of(node))}


def _plain(facts: Facts, container: Container) -> dict[Value, ast.AST]:
    """Each plain container, nested ones too, with the expression that gets wrapped for it."""
    found = {}
    for option in (o for v in _stores(facts, container).values() for o in syntax.alternatives(v)):
        given, shown = facts.certain.origins(option), f"`{brief(option)}`"
        is_local = all(_is_made_beside(each, option) for each in given)
        require(is_local or not any(each.is_none for each in given), f"{shown} may be `None`")
        for each in per_replica.containers_in(facts.certain, given):
            is_special = each.ref or syntax.last_name(each.node) == "defaultdict"
            is_plain = each.kind in _PLAIN_NAMES and not is_special
            require(is_plain, f"no registered container can stand for `{brief(each.node)}`")
            is_inner = each not in given
            is_seen = not is_inner or _is_made_beside(each, option)
            require(is_seen, f"{shown} builds nested containers out of sight")
            found[each] = each.node if is_local or is_inner else option
    return found


def _is_made_beside(value: Value, site: ast.AST) -> bool:
    is_whole = not value.via and not value.path and isinstance(value.node, ast.expr)
    return is_whole and in_same_scope(value.node, site) and not isinstance(value.node, ast.Starred)


def _build(facts: Facts, container: Container) -> Fix:
    loose_layers.check(facts, container)
    for value, path in loose_layers.elements(facts, container):
        is_held = path or value.dotted in ("torch.nn.ModuleList", "torch.nn.ModuleDict")
        require(value.kind is Kind.MODULE and is_held, f"`{brief(value.node)}` may be no module")
    cls, name = container.attribute
    is_declared = any(name in member.index.bindings for member in facts.classes.family(cls))
    require(not is_declared, f"the class declares `{name}` as something else")
    plain, edits = _plain(facts, container), list[Edit]()
    for node in dict.fromkeys(plain.values()):
        kinds = {value.kind is Kind.DICT for value, site in plain.items() if site is node}
        require(len(kinds) == 1, f"`{brief(node)}` may be a list or a dict")
        edits += _wrapped(facts, node, is_dict=kinds.pop())
    for value in plain:
        for key in facts.certain.parts(value, Inside.ITEM) if value.kind is Kind.DICT else ():
            reason = f"the key `{brief(key.node)}` may be no name that PyTorch accepts"
            require(all(map(_is_valid_key, _spellings(facts.certain, key))), reason)
    for store in _stores(facts, container):
        registering.check_is_ready(facts, store)
    return loose_layers.finish(facts, container, edits)


def _wrapped(facts: Facts, node: ast.AST, *, is_dict: bool) -> list[Edit]:
    support = Support(facts, node)
    name = support.spell("torch.nn.ModuleDict" if is_dict else "torch.nn.ModuleList")
    is_empty = isinstance(node, ast.List | ast.Tuple | ast.Dict) and not syntax.operands(node)
    edits = [change(facts, node, op.Replace(f"{name}()") if is_empty else op.Wrap(name))]
    keys = [syntax.string_of(key) or "" for key in getattr(node, "keys", [None])]
    if is_dict and (not all(keys) or keys != sorted(keys)):  # PyTorch 1.4 sorts a dict's keys.
        edits.append(change(facts, node, op.CallMethod("items")))
    if isinstance(outer := syntax.parent(node), ast.AnnAssign):
        edits.append(change(facts, outer.annotation, op.Replace(name)))
    return [*support.edits, *edits]


def _spellings(facts: Facts, key: Value) -> Iterator[str]:
    """The patterns of a key, with an empty one if it may be no string."""
    for value in facts.given(key):
        is_built = isinstance(value.node, ast.JoinedStr | ast.BinOp | ast.Call) and not value.path
        if isinstance(value.node, ast.keyword):
            yield value.node.arg or ""
        elif syntax.string_of(value.node) or (is_built and value.dotted != "int"):
            yield from facts.patterns(value.node)
        else:
            yield ""


def _is_valid_key(pattern: str) -> bool:
    is_taken = any(re.fullmatch(pattern, name) for name in library.MODULE_DICT_ATTRIBUTES)
    return bool(_KEY.fullmatch(pattern)) and not is_taken


def _uses(facts: Facts, container: Container) -> Iterator[Use]:
    sure, stores = facts.certain, _stores(facts, container)
    for access in sure.accesses(container.attribute, Search.PROJECT):
        if access.how and access.node not in stores:
            yield Use(access.how, access.node, access.node)
    for value, site in _plain(facts, container).items():
        is_slice, direct = partial(_is_slice, facts), set(sure.follow(site))
        wrapped = {use[:3]: use for use in sure.follow(site, carry=is_slice)}
        for use in wrapped.values():
            if use.how is How.MUTATE and use not in direct:  # A slice would be a container too.
                yield use._replace(name="")
            elif not (use.how is How.STORE and use.at in stores):
                yield _in_old_torch(facts, use, value)
        # The wrapper takes a copy, so the plain container must be private, and complete by then.
        for use in sure.follow(value.node, value.path, value.via, is_slice):
            is_private = use[:3] in wrapped or _is_before_handover(use, value)
            require(is_private, f"it shares its container with {where(use.node)}")


def _is_slice(facts: Facts, use: Use) -> bool:
    keys = (
        facts.origins(use.at.slice)
        if isinstance(use.at, ast.Subscript) and use.how is How.INDEX
        else []
    )
    return use.how is How.SLICE or any(syntax.last_name(key.node) == "slice" for key in keys)


def _is_before_handover(use: Use, value: Value) -> bool:
    is_private = use.how not in (How.ESCAPE, How.STORE, How.RETURN, How.WRAP, How.METHOD)
    return is_private and bool(value.via) and function_of(use.node) is scope_of(value.node)


def _in_old_torch(facts: Facts, use: Use, value: Value) -> Use:
    """The use, named so that only what a registered container has always done is kept."""
    at, name = use.at, use.name
    if use.how is How.MUTATE:
        require(not facts.runs(at), f"{where(at)} changes it while the model runs")
        is_statement = not isinstance(at, ast.Call) or isinstance(syntax.parent(at), ast.Expr)
        is_front = name != "insert" or syntax.constant_of(syntax.argument(at, 0)) == 0
        is_plain = is_statement and is_front and value.kind is not Kind.TUPLE
        return use if is_plain else use._replace(name="")
    if name in _LACKING.split() and use.how in (How.ITERATE, How.INDEX, How.CONTAINS):
        return use._replace(how=How.METHOD)
    if use.how is How.ITERATE and value.kind is Kind.DICT and name not in _READS_A_DICT:
        return use._replace(how=How.OPERAND)
    return use


def _as_plain(facts: Facts, container: Container, use: Use) -> list[Edit]:
    """A read that needs the real thing gets a copy."""
    sure = facts.certain
    kinds = {value.kind for store in _stores(facts, container) for value in sure.values(store)}
    is_flat = not any(
        has(sure.parts(v, Inside.VALUE), *CONTAINERS) for v in _plain(facts, container)
    )
    is_simple = is_flat and len(kinds) == 1 and own_name(use.node) == container.attribute.name
    name = needed(
        _PLAIN_NAMES.get(kinds.pop()) if is_simple else None,
        f"{where(use.node)} needs a plain container",
    )
    check_unbound(name, use.node)
    steps = [op.Wrap(name), op.CallMethod("items")] if name == "dict" else [op.Wrap(name)]
    return [change(facts, use.node, step) for step in steps]


MODULE_LIST = Form(
    "a registered container",
    _build,
    _uses,
    keeps={
        *(How.ITERATE, How.INDEX, How.SLICE, How.TRUTH, How.CONTAINS, How.NUMBER, How.DISCARD),
        *named(How.INSPECT, "len"),
        *named(How.MUTATE, "append extend insert Add setitem delitem"),
    },
    adapts=dict.fromkeys(
        [How.TYPE_TEST, *named(How.OPERAND, "Add Mult"), *named(How.METHOD, _LACKING)], _as_plain
    ),
)
