"""The natural forms for a choice between methods: a method that makes the choice when called."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    Attribute,
    How,
    Kind,
    Search,
    Use,
    functions_of,
    has,
    only,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    function_of,
    in_same_scope,
    own_name,
    scope_of,
)
from dpfix.editing import edits
from dpfix.editing import operations as op
from dpfix.editing.support import check_unbound
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, change, needed, require, unused_attribute, where
from dpfix.transforms.shared import originals

_TORCHSCRIPT_PARSES = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.Return, ast.If, ast.For, ast.Pass, ast.Assert),
    *(ast.Name, ast.Attribute, ast.Call, ast.keyword, ast.Constant, ast.Tuple, ast.List),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Subscript, ast.Slice, ast.IfExp),
)
_TYPE_COMMENT = re.compile(r"#\s*type:(?!\s*ignore)")


class Stored(NamedTuple):
    attribute: Attribute
    stores: list[ast.Attribute]


def _options(store: ast.Attribute) -> list[ast.expr]:
    """The arms of `a if c else b`. Those of `a or b` are tested too, so are not split."""
    found = [syntax.value_of(store) or store]
    for option in found:
        found += [option.body, option.orelse] if isinstance(option, ast.IfExp) else []
    return [option for option in found if not isinstance(option, ast.IfExp)]


def _choices(facts: Facts, stored: Stored) -> tuple[Function, dict[ast.Attribute, list[str]]]:
    """The constructor, and the methods that each of its stores chooses from."""
    (cls, name), stores, found = stored.attribute, facts.own_stores(stored.attribute), {}
    for store in stores:
        is_early = scope_of(store) is cls.method("__init__")
        require(is_early, f"{where(store)} assigns it after construction")
        is_alone = getattr(syntax.parent(store), "targets", None) == [store]
        require(is_alone, f"{where(store)} assigns it together with something else")
        own = [o for o in _options(store) if isinstance(syntax.receiver_of(o), ast.Name)]
        names = [each for each in map(own_name, own) if each and facts.classes.method(cls, each)]
        if len(names) == len(_options(store)):
            found[store] = names
        else:  # A plain function stays in the instance, where it hides the method.
            is_plain = only(facts.certain.values(store), Kind.FUNCTION) and name != "forward"
            require(is_plain and store not in stored.stores, f"{where(store)} stores no method")
    is_one = all(syntax.exclude_each_other(a, b) for a in stores for b in stores if a is not b)
    require(is_one, "it is assigned more than once")
    bases = {base for c in facts.classes.family(cls) for base in facts.classes.outside_bases(c)}
    require(bases == {"torch.nn.Module"}, "a base class out of sight may have its own use for it")
    originals.check_callables(facts, [value for store in found for value in facts.values(store)])
    init = function_of(stores[0])
    assert init
    return init, found


def _methods(facts: Facts, stored: Stored, names: Iterable[str]) -> Iterator[Function]:
    """Every method that one of the names may give. Nothing else may define or replace them."""
    for attribute in (Attribute(stored.attribute.cls, name) for name in names):
        for access in facts.certain.accesses(attribute, Search.PROJECT):
            is_ours = attribute == stored.attribute and access.how is How.ASSIGN
            if not (access.is_read or access.how is How.EXISTS or is_ours):
                is_defined = isinstance(access.node, ast.FunctionDef)
                found = functions_of(facts.values(access.node)) if is_defined else []
                is_plain = found and found[0].receiver and not found[0].is_property
                require(is_plain, f"{where(access.node)} may replace `{attribute.name}`")
                yield from found


def _shared_signature(cls: Class, methods: list[Function]) -> Function | None:
    """One of the methods, if all have its signature, and the class can repeat that."""
    first = next((method for method in methods if method.owner is cls), None)
    bare = [method for method in methods if method.owner is cls and not _has_hints(method)]
    if bare and len(set(map(_for_torchscript, methods))) == 1:
        first = bare[0]
    elif not first or len({_header("method", method) for method in methods}) > 1:
        return None
    parts = [*syntax.walk(first.signature), *syntax.walk(first.hint or first.signature)]
    is_local = any(isinstance(node, ast.Name) and node.id in cls.index.bindings for node in parts)
    is_portable = not is_local and all(isinstance(each, ast.Constant) for each in first.defaults)
    is_plain = not any(
        each.decorators or each.index.yields or _has_type_comment(each) for each in methods
    )
    return first if is_portable and is_plain else None


def _has_hints(method: Function) -> bool:
    return bool(method.hint) or any(each.annotation for each in method.inputs)


def _for_torchscript(method: Function) -> tuple[object, ...]:
    """The parameters as TorchScript sees them: one without an annotation is a tensor."""
    found = []
    for each in ast.iter_child_nodes(method.signature):
        if isinstance(each, ast.arg):
            hint, default = each.annotation, method.default(each)
            kind = ast.dump(hint) if hint and syntax.last_name(hint) != "Tensor" else None
            found.append((syntax.field_of(each), each.arg, kind, default and ast.dump(default)))
    return tuple(found)


def _has_type_comment(method: Function) -> bool:
    """TorchScript reads a signature from these."""
    lines = range(method.node.lineno, syntax.end(method.node)[0] + 1)
    return any(_TYPE_COMMENT.match(method.file.comments.get(line, "")) for line in lines)


def _header(name: str, like: Function) -> str:
    parameters = ast.unparse(like.signature)
    for each in like.inputs:  # PEP 8 puts spaces around the default of an annotated parameter.
        if each.annotation:
            parameters = parameters.replace(f"{ast.unparse(each)}=", f"{ast.unparse(each)} = ")
    hint = f" -> {ast.unparse(like.hint)}" if like.hint else ""
    return f"def {name}({parameters}){hint}:"


def _store_instead(
    facts: Facts, choices: dict[ast.Attribute, list[str]], name: str, code: Callable[[str], str]
) -> Iterator[Edit]:
    for store, methods in choices.items():
        yield change(facts, store, op.Rename(name))
        for option, method in zip(_options(store), methods, strict=True):
            yield change(facts, option, op.Replace(code(method)))


def _passing_on(method: Function) -> str:
    signature = method.signature
    given = [each.arg for each in method.positional[1:]]
    given += [f"*{signature.vararg.arg}"] if signature.vararg else []
    given += [f"{each.arg}={each.arg}" for each in signature.kwonlyargs]
    return ", ".join(given + ([f"**{signature.kwarg.arg}"] if signature.kwarg else []))


def _dispatch(facts: Facts, stored: Stored) -> Fix:
    cls, name = stored.attribute
    init, choices = _choices(facts, stored)
    is_special = name in library.MODULE_ATTRIBUTES or name.startswith("__")
    require(not is_special, f"`{name}` means something to Python or PyTorch")
    key = unused_attribute(facts, cls, f"_{name}_name")
    like = _shared_signature(cls, list(_methods(facts, stored, chain(*choices.values()))))
    require(like or not init.hint, "its methods share no signature for a type checker")
    check_unbound("getattr", stored.stores[0])
    me = like.positional[0].arg if like else "self"
    call = f"getattr({me}, {me}.{key})({_passing_on(like) if like else '*args, **kwargs'})"
    body = f"return {call}"
    if like and like.hint and init.hint and not syntax.is_none(like.hint):
        body = f"result: {ast.unparse(like.hint)} = {call}\n    return result"
    header = _header(name, like) if like else f"def {name}(self, *args, **kwargs):"
    changes = edits.insert_after(syntax.statement_of(init.node), f"{header}\n    {body}", (1, 0))
    changes += _store_instead(facts, choices, key, lambda method: f'"{cls.mangled(method)}"')
    return Fix(f"store the method's name, and look it up when `{name}` is called", tuple(changes))


def _branch(facts: Facts, stored: Stored) -> Fix:
    """TorchScript compiles `self.forward = self.other`, and a constant flag, but no `getattr`."""
    cls = stored.attribute.cls
    init, choices = _choices(facts, stored)
    own, names = cls.method("forward"), list(dict.fromkeys(chain(*choices.values())))
    targets = [name for name in names if name != "forward"]
    is_always = None not in variables.at_exit(".forward", init)
    require(
        len(targets) == 1 if own else len(targets) <= 2 and is_always, "it is no two-way choice"
    )
    for node in syntax.walk_body(own.node) if own else ():
        is_plain = isinstance(node, _TORCHSCRIPT_PARSES) and not syntax.is_unpacked(node)
        require(is_plain, "TorchScript would now have to parse the class's own `forward`")
    methods = list(_methods(facts, stored, [*targets, "forward"] if own else targets))
    like = needed(_shared_signature(cls, methods), "the methods have different signatures")
    for member in facts.classes.family(cls):
        require("__constants__" not in member.index.bindings, f"`{member.name}` has constants")
    me, flag = like.positional[0].arg, unused_attribute(facts, cls, f"_use_{targets[0].strip('_')}")
    calls = [f"return {me}.{target}({_passing_on(like)})" for target in targets]
    if len(names) == 1 and not own:
        changes = [edit for store in choices for edit in edits.remove(syntax.statement_of(store))]
        body = calls[0]
    else:
        changes = edits.add_class_attributes(cls, f'__constants__ = ["{flag}"]\n{flag} = False')
        changes += _store_instead(facts, choices, flag, lambda method: str(method == targets[0]))
        body = f"if {me}.{flag}:\n        {calls[0]}\n    {calls[-1]}"
    if own and isinstance(own.node, ast.FunctionDef):
        rest = needed(
            own.node.body[ast.get_docstring(own.node) is not None :], "`forward` is empty"
        )
        changes += edits.insert_before(rest[0], f"if {me}.{flag}:\n    {calls[0]}")
    else:
        method = f"{_header('forward', like)}\n    {body}"
        changes += edits.insert_after(syntax.statement_of(init.node), method, (1, 0))
    return Fix("choose the method when `forward` is called", tuple(changes))


def _uses(facts: Facts, stored: Stored) -> Iterator[Use]:
    (cls, name), stores = stored.attribute, facts.own_stores(stored.attribute)
    own = cls.method(name) if name == "forward" else None
    rewritten = {*stores, *chain(*map(_options, stores)), own and own.node}
    for access in facts.certain.accesses(stored.attribute, Search.PROJECT):
        if (node := access.node) in rewritten:
            continue
        is_early = in_same_scope(node, stores[0]) and name == "forward"
        if name == "forward" and access.how is How.ASSIGN and not access.own_class:
            continue  # A patch from outside hides the method, as it replaced the attribute.
        if syntax.argument(node, 2):  # `getattr` with a default
            yield Use(How.EXISTS, node, node)
        elif (
            access.how or is_early or (access.receiver and _skips_instance(facts, access.receiver))
        ):
            yield Use(access.how or How.ESCAPE, node, node)
        else:
            yield from facts.certain.follow(node)
    if own:  # `_plain = forward`
        yield from (Use(How.STORE, node, node) for node in cls.index.loads[name])


def _skips_instance(facts: Facts, receiver: ast.expr) -> bool:
    """Through the class or `super()`, code reaches what the instance's attribute hides."""
    values = facts.origins(receiver)
    names = {syntax.last_name(node) for node in [receiver, *(value.node for value in values)]}
    return has(values, Kind.CLASS) or bool(names & {"super", "type", "__class__"})


DISPATCH = Form("a method in its place", _dispatch, _uses, keeps={How.CALL, How.TRUTH})
BRANCH = Form("a method in its place", _branch, _uses, keeps={How.CALL})
