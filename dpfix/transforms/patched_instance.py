"""A method that is attached to one module instance, from outside or by save and restore.

It lives in the instance's `__dict__`, bound to the original, and so it does on every replica.

Before:

```python
def headless(model):
    def forward(self, x):
        return self.body(x)

    model.forward = types.MethodType(forward, model)
    return model
```

After:

```python
def headless(model):
    def forward(self, x):
        return self.body(x)

    model.forward = types.MethodType(forward, model)
    _bind_on_replicas(model, "forward")
    return model
```

The helper hooks into the replication of that one instance, and binds the method anew to each
replica. The original keeps its class and its patch. A closure or a partial gets a larger helper,
`_rebind_on_replicas`.

After `old = m.forward; ...; m.forward = old`, a bound method stays behind in the instance. dpfix
notes whether the instance had its own `forward`, and if it had none, deletes it afterwards.

It declines a replacement that is made out of its sight, or that keeps tensors or layers other than
the module's own.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import guesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import (
    CONTAINERS,
    TENSORS,
    Attribute,
    Kind,
    Search,
    Value,
    classes_of,
    functions_of,
    has,
)
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Function, Scope, scope_of, self_class
from dpfix.editing import edits
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, needed, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import originals, patches


class Patch(NamedTuple):
    """`module.name = value`, as an assignment or a `setattr`."""

    site: ast.expr
    module: ast.expr
    name: str
    value: ast.expr


def check(facts: Facts) -> Iterator[Hazard]:
    for scope in facts.module.walk():
        by_module: dict[str, list[Patch]] = {}
        for patch in _patches(facts, scope):
            if patch.name == "forward" and _is_restored(facts, patch):
                if _is_lasting(facts, patch) and not _is_guarded(patch.site):
                    yield Hazard(
                        [patch.site],
                        "putting the saved `forward` back leaves it in the instance, bound to the "
                        "original module, so from then on every replica runs the original",
                        "restore it with `del`, unless the instance had its own `forward` before",
                        [DELETE, REBIND],
                        [patch],
                    )
            elif _keeps_instance(facts, patch) and _is_lasting(facts, patch):
                by_module.setdefault(ast.unparse(patch.module), []).append(patch)
        for together in by_module.values():
            if used := [patch for patch in together if _is_run_by_forward(facts, patch, together)]:
                yield Hazard(
                    [patch.site for patch in used],
                    "this method is bound to one instance, so every replica runs the original",
                    "define the method in a subclass or a wrapper, and reach layers through `self`",
                    [REBIND],
                    together,
                )


def _patches(facts: Facts, scope: Scope) -> Iterator[Patch]:
    for name, nodes in scope.index.attributes.items():
        for node in nodes:
            if type(node.ctx) is ast.Store and (value := syntax.value_of(node)):
                # What a module stores on itself is for `bound-method`, unless it is a restore.
                if not self_class(node.value) or name == "forward":
                    yield Patch(node, node.value, name, value)
    for call in filter(None, map(syntax.call_of, scope.index.loads["setattr"])):
        if len(call.args) == 3 and (key := syntax.string_of(call.args[1])):
            yield Patch(call, call.args[0], key, call.args[2])


def _is_restored(facts: Facts, patch: Patch) -> bool:
    """Whether the value is a `forward` that was put aside, here or elsewhere in the file."""

    def holder(node: ast.expr) -> str:
        inner = node.value if isinstance(node, ast.Subscript) else node
        return "" if isinstance(inner, ast.Call) else syntax.last_name(inner)

    saves = [t for read in facts.module.attributes("forward") for t in syntax.targets_of(read)]
    others = [each for each in variables.definitions(patch.value) if each not in saves]
    is_changed = any(isinstance(syntax.value_of(each), ast.Call | ast.Lambda) for each in others)
    return holder(patch.value) in set(map(holder, saves)) - {"forward", ""} and not is_changed


def _is_guarded(site: ast.AST) -> bool:
    tests = [node for test in syntax.conditions(site) for node in variables.sources(test)]
    return any(syntax.last_name(node) in ("vars", "__dict__") for node in tests)


def _is_lasting(facts: Facts, patch: Patch) -> bool:
    """Whether a patch stays on an original module, with nothing to tell its replicas of it."""
    site, module, name, _ = patch
    values = [v for v in facts.values(module) if not (v.kind is Kind.UNKNOWN and v.ref)]
    is_class = syntax.last_name(module) in ("type", "__class__", "cls")
    if is_class or not has(values, Kind.MODULE, Kind.UNKNOWN):
        return False
    told = [call for call in scope_of(site).index.calls if facts.tells_replication(call, name)]
    if any(syntax.same(c.args[0], module) for c in told) or patches.is_removed_afterwards(
        site, name
    ):
        return False
    # A hook, or a parent's `forward`, patches each replica for itself.
    return not (facts.runs(module, Search.NEAR) and facts.is_replica(module))


def _keeps_instance(facts: Facts, patch: Patch) -> bool:
    site, module, name, value = patch
    if isinstance(site, ast.Attribute) and (self_class(module) or patches.is_temporary(site)):
        return False
    is_saved = isinstance(value, ast.Attribute) and _is_a_method(value)
    if not (_binds(value) or is_saved or name == "forward" or isinstance(value, ast.Lambda)):
        return False
    values = facts.values(value)
    if has(values, Kind.METHOD) and self_class(getattr(value, "value", value)):
        return True  # A wrapper that keeps the module lends it a method.
    closures = [v.ref for v in values if isinstance(v.ref, Function) and not v.via]
    parts = [value, *(node for function in closures for node in variables.captured(function))]
    return any(_mentions(part, module) for part in parts)


def _is_a_method(read: ast.Attribute) -> bool:
    """Only a method can be patched as it is. Torch wants a layer to be deleted first."""
    stores = filter(syntax.is_store, scope_of(read).index.attributes[read.attr])
    is_patched = any(not _takes_place(store, read) for store in stores if syntax.same(store, read))
    return read.attr == "forward" or (
        is_patched and not patches.removals(scope_of(read), read.attr)
    )


def _binds(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and syntax.last_name(value) in ("MethodType", "__get__")


def _mentions(node: ast.AST, module: ast.expr) -> bool:
    """Whether something is made from the module itself, and not just from its class."""
    found = [
        n for n in variables.sources(node) if type(n) is type(module) and syntax.same(n, module)
    ]
    return any(syntax.last_name(syntax.call_taking(each) or each) != "type" for each in found)


def _is_run_by_forward(facts: Facts, patch: Patch, together: list[Patch]) -> bool:
    """Whether it is `forward`, or is called by the new `forward`, the class or a parent."""
    forwards = [each for each in together if guesses.names_forward(each.name)]
    if patch.name == "forward" or (patch in forwards and _binds(patch.value)):
        return True
    if forwards and any(
        f.attributes(patch.name) for each in together for f in _functions(facts, each)
    ):
        return True
    if classes := classes_of(facts.origins(patch.module)):
        modules = filter(facts.is_module, classes)
        return any(any(facts.replica_reads(Attribute(cls, patch.name))) for cls in modules)
    calls = [node for node in facts.module.attributes(patch.name) if syntax.call_of(node)]
    return _binds(patch.value) and any(facts.runs(n) and facts.is_replica(n.value) for n in calls)


def _check_is_simple(patch: Patch) -> None:
    """The fix reads the module's expression once more."""
    plain = ast.Name | ast.Attribute | ast.Subscript | ast.Constant
    is_simple = all(isinstance(node, plain) for node in syntax.walk(patch.module))
    require(is_simple, f"`{brief(patch.module)}` is computed")
    outer = syntax.parent(patch.site)
    is_alone = isinstance(outer, ast.Expr) or getattr(outer, "targets", []) == [patch.site]
    require(is_alone, f"{where(patch.site)} does something else too")


def _rebind(facts: Facts, together: list[Patch]) -> Fix:
    support = Support(facts, together[0].site)
    is_plain = all(_keeps_only_the_module(facts, patch) for patch in together)
    helper = support.helper("_bind_on_replicas" if is_plain else "_rebind_on_replicas")
    changes, names = [], list[str]()
    statements = [syntax.statement_of(patch.site) for patch in together]
    for patch in sorted(together, key=lambda patch: syntax.start(patch.site)):
        _check_is_simple(patch)
        if not _is_restored(facts, patch):
            _check_reaches_only(facts, patch)
        names += [
            name for name in (patch.name, *_saved_elsewhere(facts, patch)) if name not in names
        ]
        if edits.following(statement := syntax.statement_of(patch.site)) not in statements:
            call = f"{helper}({ast.unparse(patch.module)}, {', '.join(map(repr, names))})"
            changes += edits.insert_after(statement, call)
            names = []
    listed = ", ".join(dict.fromkeys(f"`{patch.name}`" for patch in together))
    return Fix(f"bind {listed} anew on each replica", (*support.edits, *changes))


def _keeps_only_the_module(facts: Facts, patch: Patch) -> bool:
    """`MethodType(function, module)`, for a function that takes nothing from around it."""
    made, functions = patch.value, _functions(facts, patch)
    given = (
        made.args if isinstance(made, ast.Call) and syntax.last_name(made) == "MethodType" else []
    )
    is_chained = patch.name == "forward" and any(_saved_elsewhere(facts, patch))
    if len(given) != 2 or not syntax.same(given[1], patch.module) or is_chained:
        return False
    is_bare = all(not (each.decorators or variables.captured(each)) for each in functions)
    is_defined = all(
        isinstance(b, ast.FunctionDef) for b in variables.definitions(given[0]) or [made]
    )
    return bool(functions) and is_bare and is_defined


def _saved_elsewhere(facts: Facts, patch: Patch) -> Iterator[str]:
    """The attributes in which the file keeps an old method, and which the replacement reads."""
    for saved in (
        t for read in facts.module.attributes(patch.name) for t in syntax.targets_of(read)
    ):
        if isinstance(saved, ast.Attribute):
            yield from (
                saved.attr for each in _functions(facts, patch) if each.attributes(saved.attr)
            )


def _functions(facts: Facts, patch: Patch) -> list[Function]:
    parts = [n for n in variables.sources(patch.value) if isinstance(n, ast.Name | ast.Lambda)]
    return functions_of(value for part in parts for value in facts.values(part))


def _check_reaches_only(facts: Facts, patch: Patch) -> None:
    """A replica can bind a function anew to itself and its parts, and to nothing else."""
    modules, receiver = facts.values(patch.module), getattr(patch.value, "value", patch.value)
    for value in facts.values(patch.value):
        is_known = syntax.same(receiver, patch.module) or value.kind in (Kind.FUNCTION, Kind.METHOD)
        require(is_known, f"`{brief(patch.value)}` is made out of dpfix's sight")
        for node, kept in facts.kept(value):
            is_ours = _mentions(node, patch.module) or kept in modules or kept.whole in modules
            is_safe = _is_copied(node, kept) if is_ours else _is_a_setting(facts, node, kept)
            require(is_safe, f"the replacement also keeps `{brief(node)}`")
    originals.check_callables(facts, facts.values(patch.value))
    for function in (each for each in _functions(facts, patch) if not each.is_method):
        # It used to take each replica's input to the original's layers, and so worked.
        for device in filter(None, map(facts.device_argument, function.all_calls())):
            owner = syntax.receiver_of(variables.sole_value(device))
            is_bound = (
                owner
                and _binds(patch.value)
                and variables.definitions(owner) == function.positional[:1]
            )
            is_stored = owner and (is_bound or syntax.same(owner, patch.module))
            require(not is_stored, f"{where(device)} names the original's device")
    for node in _globals(facts, patch):
        is_safe = all(_is_a_setting(facts, node, value) for value in facts.values(node))
        require(is_safe, f"the replacement uses the global `{node.id}`")


def _is_copied(node: ast.expr, kept: Value) -> bool:
    """A part of the module has a copy on a replica, unless another has taken its place."""
    for part in variables.sources(variables.sole_value(node)):
        if isinstance(part, ast.Attribute) and syntax.is_load(part):
            later = [
                n for n in scope_of(part).index.attributes[part.attr] if syntax.is_before(part, n)
            ]
            if any(syntax.is_store(each) and _takes_place(each, part) for each in later):
                return False
    return kept.kind is not Kind.TENSOR


def _takes_place(store: ast.Attribute, part: ast.Attribute) -> bool:
    """An old method is bound anew wherever it is kept, but an old layer is lost."""
    value = syntax.value_of(store)
    is_method = part.attr == "forward" or isinstance(value, ast.Lambda) or (value and _binds(value))
    return syntax.same(store, part) and not is_method


def _globals(facts: Facts, patch: Patch) -> Iterator[ast.Name]:
    """The global variables that a replacement reads."""
    for function in _functions(facts, patch):
        for node in syntax.walk_body(function.node):
            bindings = [b for b in variables.definitions(node) if isinstance(b, ast.Name)]
            if (
                isinstance(node, ast.Name)
                and bindings
                and not variables.home_of(node.id, function).outer
            ):
                yield node


def _is_a_setting(facts: Facts, node: ast.expr, kept: Value) -> bool:
    given, member = [leaf for leaf, _ in facts.leaves(facts.given(kept))], syntax.attribute_on(node)
    is_opened = member and (syntax.call_of(member) or guesses.names_model(syntax.last_name(node)))
    may_be_module = has(given, Kind.UNKNOWN) and (
        is_opened or syntax.call_of(node) or kept.kind in CONTAINERS
    )
    return not (may_be_module or kept.is_self or has(given, Kind.MODULE, Kind.METHOD, *TENSORS))


def _restore_by_deleting(facts: Facts, together: list[Patch]) -> Fix:
    (patch,) = together
    _check_is_simple(patch)
    store, scope, module = patch.site, scope_of(patch.site), ast.unparse(patch.module)
    saved = needed(patches.saved_by(store), "it is saved in one place and restored in another")
    found = variables.definitions(patch.module)
    is_same = found == variables.definitions(saved.value) and all(
        syntax.is_before(b, saved) for b in found
    )
    require(found and is_same, f"`{brief(patch.module)}` may be another module by then")
    require(not has(facts.origins(patch.module), Kind.CLASS), "a class may be patched too")
    swaps = filter(syntax.is_store, scope.index.attributes["__class__"])
    require(not any(swaps), "the module may have another class by then")
    check_unbound("vars", store)
    removed = [
        n for s in facts.module.scopes_with("forward") for n in patches.removals(s, "forward")
    ]
    require(all(map(_is_guarded, removed)), "other code removes `forward` from an instance")
    stores = filter(syntax.is_store, scope.index.attributes["forward"])
    saves = list(dict.fromkeys(filter(None, map(patches.saved_by, stores))))
    flag = scope.unused_name(
        "had_own_forward" + (f"_{saves.index(saved) + 1}" if saves[1:] else "")
    )
    is_own = f'"forward" in vars({module})'
    undo = f"if not {flag} and {is_own}:\n    del {module}.forward"
    changes = edits.insert_before(syntax.statement_of(saved), f"{flag} = {is_own}")
    changes += edits.insert_after(syntax.statement_of(store), undo)
    return Fix("restore `forward` without leaving it in the instance", tuple(changes))


DELETE = Form("deleting it", _restore_by_deleting)
REBIND = Form("binding it anew", _rebind, is_inert=True)
RULE = Rule(__name__, __doc__, check)
