"""What an attribute of a value gives, and what an annotation promises."""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import accesses, callees, instances, library
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Access,
    Attribute,
    How,
    Inside,
    Kind,
    Path,
    Search,
    Value,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function, own_name, scope_of, self_class
from dpfix.analysis.solver import query

_ANNOTATIONS = {
    **dict.fromkeys(["list", "List", "Sequence", "Iterable", "Collection"], Kind.LIST),
    **dict.fromkeys(["dict", "Dict", "OrderedDict", "Mapping"], Kind.DICT),
    **dict.fromkeys(["tuple", "Tuple"], Kind.TUPLE),
    **dict.fromkeys(["int", "float", "bool", "str", "device", "dtype"], Kind.CONSTANT),
}


def member(q: Questions, owner: Value, name: str, node: ast.expr) -> Iterator[Value]:
    """What `owner.name` gives at a node."""
    found: list[Value] = []
    if owner.kind in TENSORS and name in library.TENSOR_PROPERTIES:
        yield Value(library.TENSOR_PROPERTIES[name], node)
        return
    if owner.ref == library.NAMED_TUPLE and name[0] != "_" and name not in ("index", "count"):
        yield from q.parts(owner, Inside.ITEM)
        return
    if isinstance(owner.ref, Class):
        found = list(_class_member(q, owner, owner.ref, name, node))
    method = callees.library_method(owner, name)
    is_called = syntax.call_of(node) is not None
    is_sure = name == "forward" or (
        owner.kind in (Kind.MODULE, *TENSORS) and method in library.SIGNATURES
    )
    if not found and method and (is_called or is_sure):
        found = [Value(Kind.METHOD, node, method)]
    elif not found and owner.kind is Kind.CONSTANT:
        found = [Value(Kind.CONSTANT, node)]
    elif not found and name in library.WEIGHTS and _has_parameters(q, owner):
        found = [Value(Kind.PARAMETER, node)]
    elif not found and _has_only_settings(owner) and not is_called:
        found = [Value(Kind.CONSTANT if not name.startswith("running_") else Kind.BUFFER, node)]
    is_part = owner.kind in (Kind.MODULE, Kind.UNKNOWN)
    for value in found or [Value(Kind.UNKNOWN, node)]:
        if is_part and value.kind not in (*CONTAINERS, Kind.CONSTANT, Kind.FUNCTION, Kind.CLASS):
            value = value._replace(whole=whole_of(q, owner))
        yield value


def whole_of(q: Questions, owner: Value) -> Value:
    if isinstance(owner.node, ast.Call) and self_class(owner.node):  # `super()` is `self`.
        function = scope_of(owner.node)
        if isinstance(function, Function) and function.receiver:
            return q.values(function.receiver)[0]
    return owner.whole or owner


def _has_only_settings(owner: Value) -> bool:
    """Whether a value is one of torch's layers that have no children."""
    layer = library.LAYERS.get(owner.dotted) if owner.kind is Kind.MODULE else None
    return bool(layer and not layer.is_container and (layer.is_simple or not layer.has_weights))


def _has_parameters(q: Questions, owner: Value) -> bool:
    bases = q.classes.outside_bases(owner.ref) if isinstance(owner.ref, Class) else [owner.dotted]
    is_layer = any(base in library.LAYERS for base in bases)
    return is_layer and owner.kind is Kind.MODULE


def _class_member(
    q: Questions, owner: Value, cls: Class, name: str, node: ast.expr
) -> Iterator[Value]:
    is_super = isinstance(owner.node, ast.Call) and self_class(owner.node) is not None
    if name == "apply" and not q.is_certain and (forward := cls.method("forward")):
        if library.AUTOGRAD_FUNCTIONS.intersection(q.classes.outside_bases(cls)):
            yield Value(Kind.METHOD, node, forward)
            return
    method = q.classes.method(cls, name, inherited=is_super)
    if is_super or (method and not q.is_certain):
        yield from _bound(q, owner, method, node) if method else []
        return
    stores = variables.stores_seen_by(node) if _is_stored_nearby(node, name) else [None]
    if None in stores or q.is_certain:
        for value in attribute_values(q, Attribute(cls, name)):
            method = value.ref if isinstance(value.ref, Function) else None
            if method and method.is_method and value.node is method.node:
                yield from _bound(q, owner, method, node)
            else:
                yield value
    # Stores that a later one replaces are seen only here.
    yield from (v for s in sorted(filter(None, stores), key=syntax.start) for v in q.values(s))


def _is_stored_nearby(node: ast.expr, name: str) -> bool:
    others = scope_of(node).index.attributes[name]
    return own_name(node) is not None and not all(map(syntax.is_load, others))


def _bound(q: Questions, owner: Value, method: Function, node: ast.expr) -> Iterator[Value]:
    if q.is_certain and not callees.is_plain(method):
        yield Value(Kind.UNKNOWN, node)
    elif method.is_property:
        yield from (value for result in method.results for value in q.values(result))
    elif method.receiver and owner.kind is not Kind.CLASS:
        yield Value(Kind.METHOD, node, method)
    else:
        yield Value(Kind.FUNCTION, node, method)


@query("values")
def attribute_values(q: Questions, attribute: Attribute) -> Iterator[Value]:
    """What an attribute may hold once the method that assigns it has ended."""
    cls, name = attribute
    if q.is_certain:
        found = list(q.accesses(attribute, Search.NAMED))
    else:
        found = accesses.by_classes(q, q.classes.lineage(cls), name)
        if not any(access.value for access in found):  # A base may leave it to its subclasses.
            found = accesses.by_classes(q, q.classes.near_family(cls), name)
    for access in found:
        if isinstance(access.node, syntax.Unseen):
            yield Value(Kind.UNKNOWN, access.node)
        elif access.value:
            if not isinstance(access.node, ast.Attribute) or variables.is_final(access.node):
                yield from stored_by(q, access)


def stored_by(q: Questions, access: Access) -> tuple[Value, ...]:
    values = q.values(access.value) if access.value else ()
    is_buffer = access.how is How.REGISTER and syntax.last_name(access.node) == "register_buffer"
    if not is_buffer:
        return values
    empty = [value for value in q.origins(access.value) if value.is_none] if q.is_certain else []
    return (Value(Kind.BUFFER, access.node), *empty)


def annotated(q: Questions, hint: ast.expr, node: ast.AST, path: Path = ()) -> list[Value]:
    """The values that an annotation allows at a path into what it annotates; empty if vague."""
    options = _union_members(hint)
    for _ in path:
        inner = [_element_hint(each.slice) for each in options if isinstance(each, ast.Subscript)]
        options = [option for each in inner for option in _union_members(each)]
    found = [_annotated(q, option, node, bool(path)) for option in options]
    return [value._replace(path=path) for value in found if value] if all(found) else []


def _element_hint(arguments: ast.expr) -> ast.expr:
    """The `X` of `List[X]`, `Dict[str, X]` and `Tuple[X, ...]`."""
    hints = [each for each in syntax.elements(arguments) if not isinstance(each, ast.Constant)]
    return hints[-1] if hints else arguments


def _annotated(q: Questions, hint: ast.expr, node: ast.AST, is_element: bool) -> Value | None:
    generic = hint.value if isinstance(hint, ast.Subscript) else hint
    if kind := _ANNOTATIONS.get(syntax.last_name(generic)):
        return Value(kind, node)
    for found in q.names.resolve(generic):
        if isinstance(found, Class):
            made = instances.instance_of(q, found, node)
            # The class of a settings object is not worth parsing, and an interface says little.
            vague = Value(Kind.UNKNOWN if is_element else Kind.OBJECT, node)
            return made if made.kind is Kind.MODULE else vague
        signature = library.signature(found, is_certain=True) if isinstance(found, str) else None
        if signature and signature.gives in (Kind.MODULE, Kind.CONSTANT, *TENSORS):
            return Value(
                signature.gives, node, signature.name if signature.gives is Kind.MODULE else None
            )
    return None


def _union_members(annotation: ast.expr) -> list[ast.expr]:
    """The alternatives of an annotation, but for `None`."""
    parts: list[ast.expr] = []
    if isinstance(annotation, ast.BinOp):
        parts = [annotation.left, annotation.right]
    elif isinstance(annotation, ast.Subscript):
        if syntax.last_name(annotation.value) not in ("Optional", "Union"):
            return [annotation]
        parts = syntax.elements(annotation.slice)
    elif not syntax.is_none(annotation):
        return [annotation]
    return [member for part in parts for member in _union_members(part)]
