"""The natural form for a plain container of layers: `nn.ModuleList` or `nn.ModuleDict`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import CONTAINERS, How, Inside, Kind, Search, Use, Value, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import own_name, scope_of
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where
from dpfix.transforms.shared import loose_layers, per_replica, registering
from dpfix.transforms.shared.containers import Container

_PLAIN_NAMES = {Kind.LIST: "list", Kind.TUPLE: "tuple", Kind.DICT: "dict"}
_KEY = re.compile(r"[^\W_](?:[\w|()?:+ -]|\\[d -])*")
"""A pattern of `Facts.patterns` that can spell no dot, and starts with no underscore."""


def _stores(facts: Facts, container: Container) -> list[ast.AST]:
    found = facts.certain.accesses(container.attribute, Search.PROJECT)
    return [
        a.node
        for a in found
        if a.how is How.ASSIGN and own_name(a.node) and syntax.value_of(a.node)
    ]


def _plain(facts: Facts, container: Container) -> dict[Value, ast.AST]:
    """Each plain container, nested ones too, with the expression that gets wrapped for it."""
    sure, found = facts.certain, {}
    for store in _stores(facts, container):
        value = syntax.value_of(store)
        assert value
        for option in syntax.alternatives(value):
            given = [each for v in sure.values(option) for each in sure.given(v)]
            is_local = all(_is_made_beside(each, store) for each in given)
            require(
                is_local or not any(each.is_none for each in given),
                f"`{brief(option)}` may be `None`",
            )
            for each in per_replica.containers_in(sure, given):
                require(
                    each.kind in _PLAIN_NAMES,
                    f"no registered container can stand for `{brief(each.node)}`",
                )
                is_inner = each not in given
                require(
                    not is_inner or _is_made_beside(each, store),
                    f"`{brief(option)}` builds nested containers out of sight",
                )
                found[each] = each.node if is_local or is_inner else option
    return found


def _is_made_beside(value: Value, store: ast.AST) -> bool:
    is_whole = not value.via and not value.path and isinstance(value.node, ast.expr)
    return (
        is_whole
        and scope_of(value.node) is scope_of(store)
        and not isinstance(value.node, ast.Starred)
    )


def _build(facts: Facts, container: Container) -> Fix:
    loose_layers.check(facts, container)
    for value, path in loose_layers.elements(facts, container):
        is_registered = not path and value.dotted in ("torch.nn.ModuleList", "torch.nn.ModuleDict")
        require(
            value.kind is Kind.MODULE and (path or is_registered),
            f"`{brief(value.node)}` may be no module",
        )
    cls, name = container.attribute
    declared = [m for m in facts.classes.family(cls) if name in m.index.bindings]
    require(not declared, f"the class declares `{name}` as something else")
    plain, edits = _plain(facts, container), list[Edit]()
    for node in dict.fromkeys(plain.values()):
        kinds = {value.kind is Kind.DICT for value, site in plain.items() if site is node}
        require(len(kinds) == 1, f"`{brief(node)}` may be a list or a dict")
        edits += _wrapped(facts, node, is_dict=kinds.pop())
    for value in plain:
        for key in facts.certain.parts(value, Inside.ITEM) if value.kind is Kind.DICT else ():
            require(
                _is_valid_key(facts.certain, key),
                f"the key `{brief(key.node)}` may be no name that PyTorch accepts",
            )
    for store in _stores(facts, container):
        registering.check_is_ready(facts, store)
    return loose_layers.finish(facts, container, edits)


def _wrapped(facts: Facts, node: ast.AST, *, is_dict: bool) -> list[Edit]:
    edits = [
        change(facts, node, op.Wrap(""))
    ]  # It must be ours to change, before imports are added.
    support = Support(facts.names, node)
    name = support.spell("torch.nn.ModuleDict" if is_dict else "torch.nn.ModuleList")
    if isinstance(node, ast.List | ast.Tuple | ast.Dict) and syntax.walk(node) == [node]:
        edits = [change(facts, node, op.Replace(f"{name}()"))]
    else:
        edits = [change(facts, node, op.Wrap(name))]
        keys = [syntax.string_of(key) or "" for key in getattr(node, "keys", [None])]
        if is_dict and (not all(keys) or keys != sorted(keys)):  # PyTorch 1.4 sorts a dict's keys.
            edits.append(change(facts, node, op.CallMethod("items")))
    outer = syntax.parent(node)
    if isinstance(outer, ast.AnnAssign):
        edits.append(change(facts, outer.annotation, op.Replace(name)))
    return [*support.edits, *edits]


def _is_valid_key(facts: Facts, key: Value) -> bool:
    if isinstance(key.node, ast.keyword):
        patterns = [key.node.arg or ""]
    else:
        given = facts.given(key)
        is_text = all(
            syntax.string_of(v.node) is not None
            or (isinstance(v.node, ast.JoinedStr | ast.BinOp | ast.Call)
            and v.dotted != "int"
            and not v.path)
            for v in given
        )
        patterns = [p for value in given for p in facts.patterns(value.node)] if is_text else [""]
    return all(
        _KEY.fullmatch(
            pattern.lstrip("(?:").replace("\\d+", "0", pattern.lstrip("(?:").startswith("\\d+"))
        )
        and not any(re.fullmatch(pattern, taken) for taken in library.MODULE_DICT_ATTRIBUTES)
        for pattern in patterns
    )


def _uses(facts: Facts, container: Container) -> Iterator[Use]:
    sure, stores, plain = facts.certain, _stores(facts, container), _plain(facts, container)
    for access in sure.accesses(container.attribute, Search.PROJECT):
        if access.how and access.node not in stores:
            yield Use(access.how, access.node, access.node)
    for value, site in plain.items():
        wrapped = dict.fromkeys(sure.follow(site, carry=_slices))
        for use in wrapped:
            if not (use.how is How.STORE and use.at in stores):
                yield _in_old_torch(facts, use, value)
        for use in (
            sure.follow(value.node, value.path, value.via, _slices)
            if site is not value.node
            else ()
        ):
            # The wrapper takes a copy, so the plain container must be complete by then, and private.
            if not any(use[:3] == other[:3] for other in wrapped):
                require(
                    _is_before_handover(use, value, site),
                    f"it shares its container with {where(use.node)}",
                )


def _slices(use: Use) -> list[ast.AST]:
    return [use.at] * (use.how is How.SLICE)


def _is_before_handover(use: Use, value: Value, site: ast.AST) -> bool:
    is_private = use.how not in (How.ESCAPE, How.STORE, How.RETURN, How.WRAP, How.METHOD)
    is_returned = (
        bool(value.via)
        and scope_of(use.node) is scope_of(value.node)
        and scope_of(value.node).outer is not None
    )
    return is_private and is_returned


def _in_old_torch(facts: Facts, use: Use, value: Value) -> Use:
    """The use, named so that only what a registered container has always done is kept."""
    at, name = use.at, use.name
    if use.how is How.MUTATE:
        require(not facts.runs(at), f"{where(at)} changes it while the model runs")
        is_statement = not isinstance(at, ast.Call) or isinstance(syntax.parent(at), ast.Expr)
        is_front = name != "insert" or ast.unparse(at.args[0]) == "0"  # type: ignore[attr-defined]
        is_plain = is_statement and is_front and value.kind is not Kind.TUPLE
        return use if is_plain else use._replace(name="")
    if (
        use.how is How.ITERATE
        and value.kind is Kind.DICT
        and name not in ("keys", "values", "items", "list", "sorted", "")
    ):
        return use._replace(how=How.OPERAND)
    is_method = (
        isinstance(at, ast.Call)
        and use.how in (How.ITERATE, How.INDEX, How.CONTAINS)
        and name in ("copy", "get", "index", "count")
    )
    return use._replace(how=How.METHOD) if is_method else use


def _as_plain(facts: Facts, container: Container, use: Use) -> list[Edit]:
    """A read that needs the real thing gets a copy."""
    plain = _plain(facts, container)
    stores = [facts.certain.values(store) for store in _stores(facts, container)]
    kinds = {value.kind for values in stores for value in values}
    is_flat = not any(has(facts.certain.parts(v, Inside.VALUE), *CONTAINERS) for v in plain)
    is_direct = own_name(use.node) == container.attribute.name
    name = _PLAIN_NAMES.get(kinds.pop()) if len(kinds) == 1 else None
    require(name and is_flat and is_direct, f"{where(use.node)} needs a plain container")
    require(
        not variables.visible(name or "", use.node),
        f"the file uses the name `{name}` for something else",
    )
    pairs = [change(facts, use.node, op.CallMethod("items"))] * (name == "dict")
    return [change(facts, use.node, op.Wrap(name or "")), *pairs]


MODULE_LIST = Form(
    "a registered container",
    _build,
    _uses,
    keeps={
        *(How.ITERATE, How.INDEX, How.SLICE, How.TRUTH, How.CONTAINS, How.NUMBER, How.DISCARD),
        (How.INSPECT, "len"),
        *(
            (How.MUTATE, name)
            for name in ("append", "extend", "insert", "Add", "setitem", "delitem")
        ),
    },
    adapts={
        **{(How.OPERAND, name): _as_plain for name in ("Add", "Mult")},
        **{(How.METHOD, name): _as_plain for name in ("copy", "get", "index", "count")},
        How.TYPE_TEST: _as_plain,
    },
)
