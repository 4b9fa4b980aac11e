"""Replaces `self.forward = self.other` with a flag, and a branch in the class's own method."""

from __future__ import annotations

import ast

from dpfix.analysis import tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.scopes import Function, code, is_self, own_name, scope_of
from dpfix.findings import Edit, Fix
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import method_holding, value_assigned_alone
from dpfix.rewriting.dispatch import own_method, unshadow
from dpfix.rewriting.edits import Decline
from dpfix.rewriting.support import Support, unused_attribute


def branch_in_method(facts: Facts, attribute: Attribute, stores: list[ast.Attribute]) -> Fix:
    cls, name = attribute.cls, attribute.name
    if stores != attribute.stores or attribute.is_deleted:
        raise Decline(f"`{name}` is also assigned or removed in another way")
    targets = {store: _targets(facts, store) for store in stores}
    methods = list(dict.fromkeys(method for found in targets.values() for method in found))
    default = facts.classes.method(cls, name)
    _check_methods(facts, attribute, methods, default)
    if not cls.method(name) and not _always_chooses(facts, stores, default):
        raise Decline(
            f"the class inherits `{name}`, and TorchScript cannot call it through `super()`"
        )
    prefix = "_use" if name == "forward" else f"_{name.strip('_')}_uses"
    flags = {m: unused_attribute(facts, cls, f"{prefix}_{m.name.strip('_')}") for m in methods}
    changes = []
    for store, chosen in targets.items():
        is_first = all(
            tree.exclude_each_other(store, other) for other in stores if other is not store
        )
        is_fresh = is_first and scope_of(store).name == "__init__"
        if not facts.reach.is_constructor(scope_of(store)):
            changes += unshadow(facts, attribute, store)
        changes.append(_set_flags(store, chosen, flags, is_fresh))
    support = Support(facts, cls.node)
    changes += _declare(facts, attribute, list(flags.values()), support)
    own = cls.method(name)
    model = own or methods[0]
    me, passed = model.positional[0].arg, _passed_on(model)
    branches = "\n".join(
        f"if {me}.{flag}:\n    return {me}.{method.name}({passed})"
        for method, flag in flags.items()
    )
    if own:
        changes.append(edits.insert_at_start(own, branches))
    else:
        # The last choice needs no test: an instance that made none could not run before either.
        body = branches.rpartition("if ")[0] + f"return {me}.{methods[-1].name}({passed})"
        body = body.replace("\n", "\n    ")
        template = f"def {name}(_0_):\n    {body}"
        changes.append(edits.add_method(method_holding(stores[0]), template, _parameters(model)))
    return Fix(f"choose with a flag inside `{name}`", tuple(changes), support=support.edits)


def _targets(facts: Facts, store: ast.Attribute) -> list[Function]:
    value = value_assigned_alone(store)
    options = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    methods = [own_method(facts, option) for option in options]
    if None in methods or len(set(methods)) < len(methods):
        raise Decline(f"`{edits.brief(value)}` is not simply a method of the class")
    return [method for method in methods if method]


def _check_methods(
    facts: Facts, attribute: Attribute, methods: list[Function], default: Function | None
) -> None:
    cls, name, classes = attribute.cls, attribute.name, facts.classes
    for heir in classes.descendants(cls, name):
        if heir.method(name):
            raise Decline(f"the assignment hides `{heir.name}.{name}`, which would start to run")
    overrides = [heir.method(m.name) for m in methods for heir in classes.descendants(cls, m.name)]
    targets = [*methods, *filter(None, overrides)]
    every = [*targets, default] if default else targets
    if len(set(map(_signature, every))) > 1:
        raise Decline("the methods have different signatures")
    if any(_may_change_signature(facts, d) for m in targets for d in m.node.decorator_list):
        raise Decline("a decorator may change the signature of one of the methods")
    if any(scope_of(node) is cls for node in cls.loads(name)):
        raise Decline(f"the class has another name for `{name}`, which would then branch")
    named = tree.find_all(methods[0].node.args, ast.Name)
    if not cls.method(name) and any(cls.bindings(node.id) for node in named):
        raise Decline("the signature uses a class attribute, which may be defined further down")
    if default and default.outer is cls and default.decorators:
        raise Decline(f"the decorator of `{name}` would start to apply")
    if any(map(_is_suspended, every)):
        raise Decline("one of the methods is a generator")
    for member in classes.family(cls, f".{name}"):
        for node in filter(tree.is_load, member.attributes(name)):
            if not _may_branch(node, member is cls) and member not in classes.lineage(cls)[1:]:
                raise Decline(
                    f"{edits.where(node)} reaches the class's own `{name}`, which would then branch"
                )


def _may_change_signature(facts: Facts, decorator: ast.expr) -> bool:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    return not facts.names.dotted(named).startswith(("torch.", "typing"))


def _is_suspended(method: Function) -> bool:
    return isinstance(method.node, ast.AsyncFunctionDef) or "yield" in method.text


def _may_branch(read: ast.Attribute, is_in_class: bool) -> bool:
    """Whether a read already gets the chosen method, or is about a child's method instead."""
    receiver = read.value
    if is_self(receiver) and tree.call_of(read) and (isinstance(receiver, ast.Name) or is_in_class):
        return True
    return own_name(receiver) not in (None, "__class__") or isinstance(receiver, ast.Subscript)


def _signature(method: Function) -> str:
    args = method.node.args
    names = [
        [argument.arg for argument in group] for group in (method.positional[1:], args.kwonlyargs)
    ]
    defaults = [default and ast.dump(default) for default in args.defaults + args.kw_defaults]
    return repr((names, defaults, bool(args.vararg), bool(args.kwarg)))


def _parameters(method: Function) -> str:
    written = edits.written_parameters(method.node)
    return ast.unparse(method.node.args) if written is None else written


def _passed_on(method: Function) -> str:
    args = method.node.args
    passed = [argument.arg for argument in method.positional[1:]]
    passed += [f"*{args.vararg.arg}"] if args.vararg else []
    passed += [f"{argument.arg}={argument.arg}" for argument in args.kwonlyargs]
    return ", ".join(passed + ([f"**{args.kwarg.arg}"] if args.kwarg else []))


def _always_chooses(facts: Facts, stores: list[ast.Attribute], default: Function | None) -> bool:
    """Whether no instance falls back on an inherited method."""
    init = method_holding(stores[0])
    has_none = (
        not default
        and init.owner
        and facts.classes.outside_bases(init.owner) == ["torch.nn.Module"]
    )
    here = [store for store in stores if scope_of(store) is init]
    return bool(has_none) or (init.name == "__init__" and variables.is_always_set(here, None))


def _set_flags(
    store: ast.Attribute, chosen: list[Function], flags: dict[Function, str], is_fresh: bool
) -> Edit:
    me, value = code(store.value), tree.value_of(store)
    settings = {} if is_fresh else dict.fromkeys(flags.values(), "False")
    holes = []
    if isinstance(value, ast.IfExp):
        holes = [value.test]
        first, second = (flags[method] for method in chosen)
        settings = {flag: "False" for flag in settings if flag not in (first, second)}
        settings |= {first: "bool(_0_)", second: f"not {me}.{first}"}
    else:
        settings[flags[chosen[0]]] = "True"
    template = "\n".join(f"{me}.{flag} = {setting}" for flag, setting in settings.items())
    return edits.replace_statement(tree.statement_of(store), template, *holes)


def _declare(facts: Facts, attribute: Attribute, flags: list[str], support: Support) -> list[Edit]:
    """Class-level defaults serve old pickles. As constants, TorchScript compiles one branch."""
    cls, classes = attribute.cls, facts.classes
    is_layer = any(
        b.startswith("torch.") and b != "torch.nn.Module" for b in classes.outside_bases(cls)
    )
    if attribute.name != "forward" or is_layer or any(classes.family(cls, "__constants__")):
        if "__future__" in facts.file.text and "annotations" in facts.file.imported:
            raise Decline("TorchScript cannot read a `Final` flag where annotations are postponed")
        final = support.torch_name("torch.jit.Final")
        lines = [f"{flag}: {final}[bool] = False" for flag in flags]
    else:
        names = ", ".join(f'"{flag}"' for flag in flags)
        lines = [f"__constants__ = [{names}]", *(f"{flag} = False" for flag in flags)]
    return list(edits.add_class_attribute(cls, "\n".join(lines)))
