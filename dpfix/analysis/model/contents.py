"""What containers hold: their first elements, and whatever is added through any alias."""

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import library, members
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    DEEPEST_PATH,
    TENSORS,
    How,
    Inside,
    Kind,
    Path,
    Step,
    Use,
    Value,
    at_most,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.solver import query

_ROW = "row"
"""Marks the tuples that `zip`, `enumerate`, `items` and their like yield."""


@query("values")
def parts(q: Questions, whole: Value, step: Step) -> list[Value]:
    """What is one step inside a value: a dict's items are its keys, and a module's its children."""
    return at_most(_parts(q, whole, step), whole.node)


def _parts(q: Questions, whole: Value, step: Step) -> Iterator[Value]:
    is_module = whole.kind is Kind.MODULE
    if whole.kind in (*TENSORS, Kind.CONSTANT):
        kind = Kind.CONSTANT if whole.kind is Kind.CONSTANT else Kind.TENSOR
        if not whole.is_none:
            yield _opaque(whole, step, kind)
    elif whole.ref == _ROW:
        for place, column in enumerate(_columns(q, whole.node)):
            if not isinstance(step, int) or step < 0 or step == place:
                yield from column
    elif _is_transparent(whole):
        key = Inside.VALUE if is_module and step is Inside.ITEM else step
        added = (part for use in changes(q, whole) for part in _added_by(q, use, whole, key))
        for part in [*_initial(q, whole, key), *added]:
            part = part._replace(via=whole.via) if whole.via and not part.via else part
            yield part._replace(whole=members.whole_of(q, whole)) if is_module else part
    else:
        path = (*whole.path, step)
        hint = getattr(whole.node, "annotation", None)
        if hint and not q.is_certain and len(path) <= DEEPEST_PATH:
            declared = members.annotated(q, hint, whole.node, path[syntax.is_packed(whole.node) :])
            if declared and not (whole.kind is Kind.DICT and step is Inside.ITEM):
                yield from (value._replace(path=path) for value in declared)
                return
        kind = Kind.MODULE if is_module and not q.is_certain else Kind.UNKNOWN
        yield _opaque(whole, step, kind)


def _is_transparent(whole: Value) -> bool:
    """Whether the code that makes a container shows what it starts with."""
    is_container = whole.kind in CONTAINERS or library.is_container(whole.dotted)
    return is_container and not whole.path and isinstance(whole.node, ast.expr)


def _opaque(whole: Value, step: Step, kind: Kind = Kind.UNKNOWN) -> Value:
    owner = whole.whole or (whole if whole.kind is Kind.MODULE else None)
    return Value(kind, whole.node, None, (*whole.path, step)[:DEEPEST_PATH], whole.via, owner)


def _elements(q: Questions, nodes: Iterable[ast.expr]) -> Iterator[Value]:
    for node in nodes:
        yield from q.inside(node.value) if isinstance(node, ast.Starred) else q.values(node)


def _may_be_key(key: ast.AST | str | None, step: Step) -> bool:
    text = key if isinstance(key, str) else syntax.string_of(key)
    return not isinstance(step, str) or text in (None, step)


def _initial(q: Questions, whole: Value, step: Step) -> Iterable[Value]:
    node, wants_keys = whole.node, whole.kind is Kind.DICT and step is Inside.ITEM
    match node:
        case ast.Tuple(elts=elts) if isinstance(step, int) and not syntax.has_star(elts):
            return q.values(elts[step]) if -len(elts) <= step < len(elts) else []
        case ast.List() | ast.Tuple() | ast.Set():
            return _elements(q, node.elts)
        case ast.Dict():
            found: list[Value] = []
            for key, item in zip(node.keys, node.values, strict=True):
                if _may_be_key(key, step):
                    found += q.values(key if wants_keys else item) if key else q.inside(item, step)
            return found
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return q.values(node.elt)
        case ast.DictComp():
            return q.values(node.key if wants_keys else node.value)
        case ast.Subscript():
            return q.inside(node.value)
        case ast.BinOp():
            sides = [v for side in (node.left, node.right) for v in q.values(side)]
            is_repeated = isinstance(node.op, ast.Mult)
            held = [side for side in sides if side.kind in CONTAINERS or not is_repeated]
            return [part for side in held for part in q.parts(side, _any(side, step))]
        case ast.Call() if whole.ref == library.NAMED_TUPLE:
            return _elements(q, syntax.arguments(node))
        case ast.Call() if call := q.library_call(node):
            return _built(q, whole, call, step)
    return [] if made_by_default(node) else [_opaque(whole, step)]


def made_by_default(factory: ast.AST) -> ast.Call | None:
    """For the `list` of `defaultdict(list)`, that call."""
    call = syntax.call_taking(factory)
    is_factory = call and syntax.last_name(call) == "defaultdict" and call.args[:1] == [factory]
    return call if is_factory else None


def _any(whole: Value, step: Step) -> Step:
    return step if whole.kind is Kind.DICT else Inside.ITEM


def _built(q: Questions, whole: Value, call: library.Call, step: Step) -> Iterable[Value]:
    given, node = call.operands, call.node
    if call.made in (Made.ROWS, Made.NUMBERED):
        return [Value(Kind.TUPLE, node, _ROW, (Inside.ITEM,))]
    if call.parts:
        return _visited(q, call, call.parts)
    if call.last == "range":
        return [Value(Kind.CONSTANT, node, "int", (Inside.ITEM,))]
    if call.made is Made.TENSORS:
        return [_opaque(whole, step, Kind.TENSOR)]
    if call.last == "deepcopy":
        return [_opaque(whole, step, v.kind)._replace(ref=v.ref) for v in q.inside(given[0], step)]
    if call.made is Made.COPY:
        return q.inside(given[0], step)
    if call.made in (Made.KEYS, Made.VALUES):
        return q.inside(given[0], Inside.ITEM if call.made is Made.KEYS else Inside.VALUE)
    if call.made is Made.MAPPED:
        makers = q.values(given[0])
        if not all(v.kind is Kind.CLASS or isinstance(v.node, ast.Lambda) for v in makers):
            return [_opaque(whole, step)]
        made = [value for maker in makers for value in q.results(maker, node)]
        return [_opaque(whole, step)] if any(value.is_argument for value in made) else made
    sources = given[call.first is How.CALL :]
    if call.last == "defaultdict" and step is not Inside.ITEM and given:
        # What it makes for a missing key is taken to be made where its factory is named.
        factory = library.SIGNATURES.get(q.names.dotted(given[0]))
        kind = factory.gives if factory and factory.gives in CONTAINERS else Kind.UNKNOWN
        default = q.values(given[0].body) if isinstance(given[0], ast.Lambda) else ()
        return [*_mapped(q, node, sources, step), *(default or [Value(kind, given[0])])]
    if whole.kind is Kind.DICT or call.last.endswith("Dict"):
        return _mapped(q, node, sources, step)
    if call.last == "Sequential":
        held = list(_elements(q, sources))
        named = [part for v in held if v.kind is Kind.DICT for part in q.parts(v, Inside.VALUE)]
        return [value for value in held if value.kind is not Kind.DICT] + named
    sources = sources[:1] if call.last == "islice" else sources or syntax.arguments(node)
    return [part for source in _elements(q, sources) for part in q.parts(source, Inside.ITEM)]


def _mapped(q: Questions, call: ast.Call, sources: list[ast.expr], step: Step) -> Iterator[Value]:
    """What `dict(...)` or `update(...)` gets from dicts, pairs and keywords."""
    wants_keys = step is Inside.ITEM
    for keyword in call.keywords:
        if keyword.arg is None:
            yield from q.inside(keyword.value, step)
        elif _may_be_key(keyword.arg, step):
            yield from [Value(Kind.CONSTANT, keyword)] if wants_keys else q.values(keyword.value)
    for source in _elements(q, sources):
        if source.kind in (Kind.LIST, Kind.TUPLE, Kind.ITERABLE):
            pairs = q.parts(source, Inside.ITEM)
            yield from (part for pair in pairs for part in q.parts(pair, int(not wants_keys)))
        else:
            yield from q.parts(source, step)


def _visited(q: Questions, call: library.Call, kind: Kind) -> list[Value]:
    """What `modules()` or `parameters()` yields."""
    owners = [members.whole_of(q, owner) for owner in q.values(call.operands[0])]
    return [Value(kind, call.node, path=call.path_to_parts, whole=owner) for owner in owners]


def _columns(q: Questions, node: ast.AST) -> list[list[Value]]:
    call = q.library_call(node)
    if not call or syntax.has_star(call.operands):
        return [[Value(Kind.UNKNOWN, node, path=(Inside.ITEM, Inside.ITEM))]] * DEEPEST_PATH
    if call.made is Made.ROWS:
        return [q.inside(source) for source in call.operands]
    label, source = Value(Kind.CONSTANT, node, path=(Inside.ITEM, 0)), call.operands[0]
    if call.parts:
        return [[label], _visited(q, call, call.parts)]
    if call.last == "enumerate":
        return [[label._replace(ref="int")], q.inside(source)]
    return [q.inside(source), q.inside(source, Inside.VALUE)]


@query("values")
def changes(q: Questions, container: Value) -> Iterator[Use]:
    """The uses that change a container, and those that may."""
    if isinstance(container.node, ast.GeneratorExp) or container.ref == library.NAMED_TUPLE:
        return
    outer = made_by_default(container.node)
    for use in q.follow(outer or container.node, (Inside.VALUE,) if outer else (), container.via):
        is_lost = use.how in (How.ESCAPE, How.RETURN, How.METHOD) and q.is_certain
        if (use.how is How.MUTATE and not use.path) or is_lost:
            yield use


def _added_by(q: Questions, use: Use, whole: Value, step: Step) -> Iterable[Value]:
    """What one change puts in a container."""
    at, wants_keys = use.at, whole.kind is Kind.DICT and step is Inside.ITEM
    if use.how is not How.MUTATE:
        return [Value(Kind.UNKNOWN, at)]
    if isinstance(at, ast.AugAssign):
        return [] if isinstance(at.op, ast.Mult) else q.inside(at.value, _any(whole, step))
    if isinstance(at, ast.Subscript) and syntax.is_store(at) and _may_be_key(at.slice, step):
        if isinstance(at.slice, ast.Slice):
            return q.inside(at)
        return q.values(at.slice if wants_keys else at)
    call = q.library_call(at)
    if not (call and call.rest in (How.ADD, How.REGISTER)):
        return []
    given = call.node.args
    if call.last == "update":
        return _mapped(q, call.node, given, step)
    if call.last == "extend":
        return [part for source in _elements(q, given) for part in q.parts(source, Inside.ITEM)]
    return _elements(q, given[:1] if wants_keys else given[-1:])


def leaves(q: Questions, values: Iterable[Value]) -> list[tuple[Value, Path]]:
    """What nested plain containers hold in the end, each with the way to it."""
    found: dict[tuple[Value, Path], None] = {}
    pending: list[tuple[Value, Path]] = [(value, ()) for value in values]
    seen = set(pending)
    for value, path in pending:
        if value.kind not in CONTAINERS or len(path) == DEEPEST_PATH:
            found[value, path] = None
            continue
        steps: list[Step] = [value.held]
        if path and isinstance(value.node, ast.Tuple) and not syntax.has_star(value.node.elts):
            steps = list(range(len(value.node.elts)))
        new = {(part, (*path, step)): None for step in steps for part in q.parts(value, step)}
        pending += [each for each in new if each not in seen]
        seen.update(new)
    return list(found)
