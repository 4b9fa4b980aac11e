"""The natural forms for a choice between methods: a method that makes the choice when called."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Use, only
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function, own_name, scope_of, self_class
from dpfix.editing import edits
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Form, brief, change, require, where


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
    (cls, name), found = stored.attribute, {}
    init = cls.method("__init__")
    for store in facts.own_stores(stored.attribute):
        statement = syntax.parent(store)
        require(scope_of(store) is init, f"{where(store)} assigns it after construction")
        is_alone = isinstance(statement, ast.Assign) and len(statement.targets) == 1
        require(is_alone, f"{where(store)} assigns it together with something else")
        names = [
            own_name(option) if isinstance(getattr(option, "value", None), ast.Name) else None
            for option in _options(store)
        ]
        if all(each and facts.classes.method(cls, each) for each in names):
            found[store] = [each for each in names if each]
        else:  # A plain function stays in the instance, where it hides the method.
            is_plain = (
                only(facts.certain.values(store), Kind.FUNCTION) and store not in stored.stores
            )
            require(
                is_plain and name != "forward", f"`{brief(statement.value)}` is not simply a method"
            )  # type: ignore[attr-defined]
    stores = facts.own_stores(stored.attribute)
    is_one = all(syntax.exclude_each_other(a, b) for a in stores for b in stores if a is not b)
    require(is_one, "it is assigned more than once")
    bases = {
        base for member in facts.classes.family(cls) for base in facts.classes.outside_bases(member)
    }
    require(bases == {"torch.nn.Module"}, "a base class out of sight may have its own use for it")
    assert init
    return init, found


def _methods(facts: Facts, stored: Stored, names: list[str]) -> list[Function]:
    """Every method that one of the names may give. Nothing else may define or replace them."""
    (cls, chosen), found = stored.attribute, list[Function]()
    for name in names:
        for access in facts.certain.accesses(Attribute(cls, name), Search.PROJECT):
            if not (
                access.is_read
                or access.how is How.EXISTS
                or (name == chosen and access.how is How.ASSIGN)
            ):
                method = (
                    facts.values(access.node)[0].ref
                    if isinstance(access.node, ast.FunctionDef)
                    else None
                )
                is_plain = (
                    isinstance(method, Function) and method.receiver and not method.is_property
                )
                require(is_plain, f"{where(access.node)} may replace `{name}`")
                found += [method] if isinstance(method, Function) else []
    return found


def _shared_signature(cls: Class, methods: list[Function]) -> Function | None:
    """One of the methods, if its signature is that of all, and can be written again in the class."""
    first = next((method for method in methods if method.owner is cls), methods[0])
    headers = {ast.unparse(method.signature) for method in methods}
    parts = [
        *syntax.walk(first.signature),
        *syntax.walk(getattr(first.node, "returns", None) or ast.Pass()),
    ]
    defaults = [*first.signature.defaults, *filter(None, first.signature.kw_defaults)]
    is_portable = first.owner is cls and all(isinstance(d, ast.Constant) for d in defaults)
    is_portable = is_portable and not any(
        isinstance(n, ast.Name) and n.id in cls.index.bindings for n in parts
    )
    is_plain = not any(method.decorators or method.index.yields for method in methods)
    return first if len(headers) == 1 and is_portable and is_plain else None


def _header(name: str, like: Function) -> str:
    stub = ast.FunctionDef(
        name, like.signature, [ast.Pass()], [], getattr(like.node, "returns", None), lineno=1
    )  # type: ignore[call-overload]
    header = ast.unparse(stub).rpartition("\n")[0].replace("'", '"')
    for parameter in like.inputs:  # PEP 8 puts spaces around the default of an annotated parameter.
        if parameter.annotation:
            written = ast.unparse(parameter).replace("'", '"')
            header = header.replace(f"{written}=", f"{written} = ")
    return header


def _passing_on(method: Function) -> str:
    signature = method.signature
    given = [each.arg for each in method.positional[1:]]
    given += [f"*{signature.vararg.arg}"] if signature.vararg else []
    given += [f"{each.arg}={each.arg}" for each in signature.kwonlyargs]
    return ", ".join(given + ([f"**{signature.kwarg.arg}"] if signature.kwarg else []))


def _unused(facts: Facts, cls: Class, name: str) -> str:
    is_taken = any(facts.certain.accesses(Attribute(cls, name), Search.PROJECT))
    require(not is_taken, f"the name `{name}` is taken")
    return name


def _dispatch(facts: Facts, stored: Stored) -> Fix:
    cls, name = stored.attribute
    init, choices = _choices(facts, stored)
    require(
        name not in library.MODULE_ATTRIBUTES and not name.startswith("__"),
        f"`{name}` means something to Python or PyTorch",
    )
    key = _unused(facts, cls, f"_{name}_name")
    like = _shared_signature(
        cls, _methods(facts, stored, [n for names in choices.values() for n in names])
    )
    require(
        like or not init.node.returns,
        "its methods share no signature that a type checker could be given",
    )  # type: ignore[union-attr]
    require(not variables.visible("getattr", stored.stores[0]), "the file has its own `getattr`")
    me = like.positional[0].arg if like else "self"
    call = f"getattr({me}, {me}.{key})({_passing_on(like) if like else '*args, **kwargs'})"
    hint = like and getattr(like.node, "returns", None)
    is_typed = hint and init.node.returns and not syntax.is_none(hint)  # type: ignore[union-attr]
    body = (
        f"result: {ast.unparse(hint)} = {call}\n    return result"
        if hint and is_typed
        else f"return {call}"
    )
    header = _header(name, like) if like else f"def {name}(self, *args, **kwargs):"
    changes = edits.insert_after(init.node, f"{header}\n    {body}", (1, 0))  # type: ignore[arg-type]
    for store, names in choices.items():
        changes.append(change(facts, store, op.Rename(key)))
        for option, target in zip(_options(store), names, strict=True):
            changes.append(change(facts, option, op.Replace(f'"{cls.mangled(target)}"')))
    return Fix(f"store the method's name, and look it up when `{name}` is called", tuple(changes))


def _branch(facts: Facts, stored: Stored) -> Fix:
    """TorchScript compiles `self.forward = self.other`, and a constant flag, but no `getattr`."""
    cls = stored.attribute.cls
    init, choices = _choices(facts, stored)
    own = cls.method("forward")
    names = list(dict.fromkeys(name for each in choices.values() for name in each))
    targets = [name for name in names if name != "forward"]
    is_always = None not in variables.at_exit(".forward", init)
    require(
        len(targets) == 1 if own else len(targets) <= 2 and is_always, "it is no two-way choice"
    )
    like = _shared_signature(cls, _methods(facts, stored, [*targets, *["forward"] * bool(own)]))
    require(like, "the methods have different signatures")
    assert like
    for member in facts.classes.family(cls):
        require(
            "__constants__" not in member.index.bindings,
            f"`{member.name}` has constants of its own",
        )
    me, flag = like.positional[0].arg, _unused(facts, cls, f"_use_{targets[0].strip('_')}")
    calls = [f"return {me}.{target}({_passing_on(like)})" for target in targets]
    changes: list[Edit] = []
    if len(names) == 1 and not own:
        changes += [edit for store in choices for edit in edits.remove(syntax.statement_of(store))]
        body = calls[0]
    else:
        changes += edits.add_class_attributes(cls, f'__constants__ = ["{flag}"]\n{flag} = False')
        for store, chosen in choices.items():
            changes.append(change(facts, store, op.Rename(flag)))
            for option, name in zip(_options(store), chosen, strict=True):
                changes.append(change(facts, option, op.Replace(str(name == targets[0]))))
        body = f"if {me}.{flag}:\n        {calls[0]}\n    {calls[-1]}"
    if own:
        assert isinstance(own.node, ast.FunctionDef)
        first = own.node.body[ast.get_docstring(own.node) is not None :][:1]
        require(first, "`forward` has no body")
        changes += edits.insert_before(first[0], f"if {me}.{flag}:\n    {calls[0]}")
    else:
        changes += edits.insert_after(init.node, f"{_header('forward', like)}\n    {body}", (1, 0))  # type: ignore[arg-type]
    return Fix("choose the method when `forward` is called", tuple(changes))


def _uses(facts: Facts, stored: Stored) -> Iterator[Use]:
    cls, name = stored.attribute
    stores = facts.own_stores(stored.attribute)
    own = cls.method(name) if name == "forward" else None
    for access in facts.certain.accesses(stored.attribute, Search.PROJECT):
        node, receiver = access.node, access.receiver
        if node in stores or (own and node is own.node) or any(node in _options(s) for s in stores):
            continue
        # Through the class or `super()`, code reaches what the instance's attribute hides.
        is_past = receiver and (
            only(facts.values(receiver), Kind.CLASS)
            or (isinstance(receiver, ast.Call) and self_class(receiver))
        )
        is_early = scope_of(node) is scope_of(stores[0]) and name == "forward"
        if access.how or is_past or is_early:
            yield Use(access.how or How.ESCAPE, node, node)
        else:
            yield from facts.certain.follow(node)
    if own:  # `_plain = forward`
        yield from (Use(How.STORE, node, node) for node in cls.index.loads.get(name, []))


DISPATCH = Form("a method in its place", _dispatch, _uses, keeps={How.CALL, How.TRUTH})
BRANCH = Form("a method in its place", _branch, _uses, keeps={How.CALL})
