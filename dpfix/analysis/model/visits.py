"""The code that visits all parts of a model, and so would reach layers once they are registered."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import (
    accesses,
    callees,
    callers,
    contents,
    instances,
    library,
    members,
    weights,
)
from dpfix.analysis.model.library import Made
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import (
    Calls,
    How,
    Inside,
    Kind,
    Path,
    Search,
    Use,
    Value,
    has,
    only,
)
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, scope_of
from dpfix.analysis.solver import query

_VISITS = {s.last: s for s in library.SIGNATURES.values() if s.first is How.VISIT}
_COUNT = ("len", "enumerate", "zip", "next")
_REGISTRIES = {"_modules": Kind.MODULE, "_parameters": Kind.PARAMETER}


def method_uses(
    q: Questions, cls: Class, name: str, *, is_direct: bool = False
) -> Iterator[ast.Attribute]:
    """Each `model.name` where the model may be of a class or, if not direct, have one in it."""
    for module in dict.fromkeys([cls.module, *q.project.texts.having(name)]):
        for node in module.attributes(name):
            if instances.may_be(q, node.value, cls) if is_direct else may_hold(q, node.value, cls):
                yield node


def visits(q: Questions, cls: Class, kind: Kind) -> Iterator[tuple[ast.AST, Use]]:
    """Each visit that would see a class's new parts of some kind, with what it does to them."""
    for name, signature in _VISITS.items():
        if signature.parts is kind:
            for node in method_uses(q, cls, name, is_direct=name.endswith("children")):
                if call := syntax.call_of(node):
                    yield from ((call, use) for use in _uses_of_parts(q, call, signature))
    for name in (name for name, parts in _REGISTRIES.items() if parts is kind):
        for node in method_uses(q, cls, name, is_direct=True):
            outer = syntax.parent(node)
            if not isinstance(outer, ast.Subscript | ast.Compare):
                yield node, Use(How.ESCAPE, node, outer)
    for node in method_uses(q, cls, "state_dict") if kind is Kind.PARAMETER else ():
        if call := syntax.call_of(node):
            yield from ((call, use) for use in _by_place(q, call, ("zip",)))


def visited(q: Questions, visit: Use) -> Iterator[Use]:
    """What one visit does to the parts that it yields."""
    signature = _VISITS[visit.name]
    assert isinstance(visit.at, ast.Call)
    return _uses_of_parts(q, visit.at, signature)


def _uses_of_parts(q: Questions, call: ast.Call, signature: library.Signature) -> Iterator[Use]:
    if signature.made is Made.FIRST:
        for callback in syntax.arguments(call):
            for parameter in callees.first_parameters(q, callback):
                yield from deep_uses(q, parameter) if parameter else [Use(How.ESCAPE, call, call)]
        return
    yield from deep_uses(q, call, signature.path_to_parts)
    if signature.parts is Kind.MODULE:
        yield from _counted(q, call)
    yield from _by_place(q, call, _COUNT if signature.parts is Kind.MODULE else ())


def _by_place(q: Questions, parts: ast.AST, counters: tuple[str, ...]) -> Iterator[Use]:
    """Whoever counts the parts, or picks one by its place, would get another answer."""
    for use in q.follow(parts, carry=_is_gathered):
        is_keyed = use.node is parts or isinstance(use.node, ast.Name)
        is_keyed = is_keyed and syntax.last_name(parts) == "state_dict"
        if use.name in counters or (use.how in (How.INDEX, How.SLICE) and not is_keyed):
            yield use._replace(how=How.COUNT)


def _counted(q: Questions, parts: ast.AST) -> Iterator[Use]:
    """The loops whose outcome depends on how many parts there are, whatever they do to each."""
    for use in q.follow(parts, carry=_is_gathered):
        if isinstance(use.at, ast.comprehension):
            whole = syntax.parent(use.at)
            names = {n.id for n in syntax.walk(use.at.target) if isinstance(n, ast.Name)}
            kept = [n for n in syntax.walk(getattr(whole, "elt", whole)) if isinstance(n, ast.Name)]
            if names.isdisjoint(name.id for name in kept):
                yield use._replace(how=How.COUNT)
            yield from _by_place(q, whole, _COUNT)
        elif isinstance(use.at, ast.Tuple | ast.List) or any(map(_counts, syntax.walk(use.at))):
            yield use._replace(how=How.COUNT)


def _counts(node: ast.AST) -> bool:
    is_tally = isinstance(node, ast.AugAssign) and not isinstance(node.target, ast.Subscript)
    return is_tally or isinstance(node, ast.Break | ast.Return)


def _is_gathered(use: Use) -> bool:
    return use.how is How.ITERATE and isinstance(use.at, ast.Call) and use.name != "next"


def deep_uses(q: Questions, node: ast.AST, path: Path = (), via: Calls = ()) -> Iterator[Use]:
    """The uses of a module or tensor, and of the children and tensors that are read from it."""

    def gives_a_part(use: Use) -> bool:
        if call := q.library_call(use.at):
            return call.made is Made.VIEW and call.is_first(use.node)
        if use.how is How.ATTRIBUTE and use.name not in library.NOT_WEIGHTS:
            return not only(q.values(use.at), Kind.CONSTANT)
        return use.how in (How.INDEX, How.SLICE)

    for use in q.follow(node, path, via, gives_a_part):
        yield use._replace(how=How.ATTRIBUTE) if use.how in (How.INDEX, How.SLICE) else use


def may_hold(q: Questions, node: ast.expr, cls: Class) -> bool:
    values = instances.candidates(q, node)
    if has(values, Kind.MODULE) and _attachments(q.guess, cls):
        return True
    return any(_holders(q, value, cls) for value in values)


@query("attachments")
def _attachments(q: Questions, cls: Class) -> Iterator[ast.AST]:
    """Where an instance, or a module that has one, is put into another from outside it."""
    for member in [cls, *q.classes.subclasses(cls)]:
        made = filter(None, map(syntax.call_of, callers.class_mentions(q, member, Search.PROJECT)))
        for use in (use for call in made for use in q.follow(call, carry=_is_wrapped)):
            if use.how in (How.STORE, How.REGISTER) and not _is_wrapped(use):
                receiver = accesses.target_at(use.at)[0] or next(iter(syntax.operands(use.at)))
                if not all(v.is_self or library.is_container(v.dotted) for v in q.values(receiver)):
                    yield use.at
                elif owner := scope_of(use.at).owner:
                    yield from _attachments(q, owner)


def _is_wrapped(use: Use) -> bool:
    """`nn.Sequential(module)` and its like."""
    return use.how in (How.REGISTER, How.ESCAPE) and use.name[:1].isupper()


@query("holders")
def _holders(q: Questions, value: Value, cls: Class) -> Iterator[Value]:
    """The value, if it may be an instance of the class or have one among its children."""
    inner: list[Value] = []
    is_unknown = instances.is_of_any_class(q, value)
    is_wrapper = value.dotted.startswith("torch.") and not library.is_container(value.dotted)
    if is_wrapper and value.kind is Kind.MODULE and isinstance(value.node, ast.Call):
        # Most of a layer's arguments are settings, and all of `DataParallel`'s but the first.
        passed = [v for a in syntax.arguments(value.node) for v in instances.candidates(q, a)]
        is_parallel = value.dotted.endswith("DataParallel")
        inner = [each for each in passed if is_parallel or each.kind is Kind.MODULE]
    elif value.kind is Kind.CLASS or (is_unknown and value.whole and value.path):
        inner = [value.whole] if value.whole else []  # What a visit yields is inside its owner.
    elif is_unknown or instances.is_instance(q, value, cls):
        yield value
    elif value.kind is Kind.MODULE and isinstance(value.ref, Class):
        inner = list(_children(q.guess, value.ref))
    elif library.is_container(value.dotted):
        inner = list(q.guess.parts(value, Inside.ITEM))
    given = (each._replace(whole=None) for part in inner for each in q.guess.given(part))
    if any(_holders(q, each, cls) for each in given):
        yield value


def _children(q: Questions, cls: Class) -> Iterator[Value]:
    for member in q.classes.family(cls):
        if any(map(library.is_container, q.classes.outside_bases(member))):
            yield Value(Kind.UNKNOWN, member.node)
        for access in accesses.registrations(q, member):
            yield from members.stored_by(q, access)
        for name in accesses.assigned_names(q.project, member):
            own = accesses.own_accesses(q.project, member, name)
            values = [g for access in own for v in members.stored_by(q, access) for g in q.given(v)]
            for leaf, _ in contents.leaves(q, values):
                if leaf.kind is not Kind.UNKNOWN or weights.is_called(q, member, name):
                    yield leaf


def strict_loads(q: Questions, cls: Class) -> Iterator[ast.Call]:
    """The calls that load a checkpoint into a model with this class in it, and want every key."""
    for call in filter(None, map(syntax.call_of, method_uses(q, cls, "load_state_dict"))):
        if q.guess.truths(syntax.argument(call, 1, "strict"), True) != {False}:
            yield call
