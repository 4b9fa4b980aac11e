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
class _HeadlessMethods:
    \"\"\"The methods that `headless` gives to a module.\"\"\"

    def forward(self, x):
        return self.body(x)


def headless(model):
    _set_method(model, "forward", _HeadlessMethods.forward)
    return model
```

The helper moves the instance to a new subclass of its own class, which keeps checkpoint keys and
`isinstance`. The model can be pickled whole, unless a function captures a local variable and so
has to stay nested.

After `old = m.forward; ...; m.forward = old`, a bound method stays behind in the instance. dpfix
notes whether the instance had its own `forward`, and if it had none, restores by `del`.

It declines a replacement that closes over the module or its old `forward` or looks at its class, a
patch that other code removes again, a patch on an `nn.Sequential`, whose slices would get it too,
and any patch where code tests `type(m)` exactly.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, Kind, Search, has
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, Function, Scope, scope_of, self_class
from dpfix.editing import edits
from dpfix.editing import operations as op
from dpfix.editing.support import Support
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import patches, per_replica


class Patch(NamedTuple):
    """`module.name = value`, as an assignment or a `setattr`."""

    site: ast.expr
    module: ast.expr
    name: str
    value: ast.expr


def check(facts: Facts) -> Iterator[Hazard]:
    for scope in facts.module.walk():
        lasting = []
        for patch in _patches(facts, scope):
            if patch.name == "forward" and _is_restored(facts, patch):
                if _is_lasting(facts, patch) and not _is_guarded(patch):
                    yield Hazard(
                        [patch.site],
                        "putting the saved `forward` back leaves it in the instance, bound to the "
                        "original module, so from then on every replica runs the original",
                        "restore it with `del`, unless the instance had its own `forward` before",
                        [DELETE, REBIND],
                        [patch],
                    )
            elif _keeps_instance(facts, patch) and _is_lasting(facts, patch):
                lasting.append(patch)
        for module in dict.fromkeys(ast.unparse(patch.module) for patch in lasting):
            together = [patch for patch in lasting if ast.unparse(patch.module) == module]
            if used := [patch for patch in together if _is_run_by_forward(facts, patch, together)]:
                yield Hazard(
                    [patch.site for patch in used],
                    "this method is bound to one instance, so every replica runs the original",
                    "define the method in a subclass or a wrapper, and reach the layers through `self`",
                    [REBIND],
                    used,
                )


def _patches(facts: Facts, scope: Scope) -> Iterator[Patch]:
    for name, nodes in scope.index.attributes.items():
        for node in nodes:
            if type(node.ctx) is ast.Store and (value := syntax.value_of(node)):
                # What a module stores on itself is for `bound-method`, unless it is a restore.
                if not self_class(node.value) or name == "forward":
                    yield Patch(node, node.value, name, value)
    for call in filter(None, map(syntax.call_of, scope.index.loads.get("setattr", []))):
        if len(call.args) == 3 and (key := syntax.string_of(call.args[1])):
            yield Patch(call, call.args[0], key, call.args[2])


def _is_restored(facts: Facts, patch: Patch) -> bool:
    """Whether the assigned value is a `forward` that was put aside, here or elsewhere in the file."""
    if isinstance(patch.site, ast.Attribute) and patches.saved_by(patch.site):
        return True
    kept = patch.value.value if isinstance(patch.value, ast.Subscript) else patch.value
    reads = [
        n
        for s in facts.module.scopes_with("forward")
        for n in s.index.attributes.get("forward", [])
    ]
    targets = [target for read in reads for target in syntax.targets_of(read)]
    names = {syntax.last_name(t.value if isinstance(t, ast.Subscript) else t) for t in targets}
    return isinstance(kept, ast.Name | ast.Attribute) and syntax.last_name(kept) in names - {
        "forward"
    }


def _is_guarded(patch: Patch) -> bool:
    tests = [n for test in syntax.conditions(patch.site) for n in variables.sources(test)]
    return any(syntax.last_name(node) in ("vars", "__dict__") for node in tests)


def _is_lasting(facts: Facts, patch: Patch) -> bool:
    """Whether a patch stays on an original module, with nothing to tell its replicas of it."""
    site, module, name, _ = patch
    values = facts.values(module)
    may_be_module = has(values, Kind.MODULE) or any(
        v.kind is Kind.UNKNOWN and not v.ref for v in values
    )
    is_told = any(
        facts.tells_replication(call, name) and syntax.same(call.args[0], module)
        for call in scope_of(site).index.calls
    )
    # A hook, or a parent's `forward`, patches each replica for itself.
    is_on_replica = facts.runs(module, Search.NEAR) and facts.is_replica(module)
    is_class = syntax.last_name(module) in ("type", "__class__", "cls")
    return may_be_module and not (
        is_told or is_on_replica or is_class or patches.is_removed_afterwards(site, name)
    )


def _keeps_instance(facts: Facts, patch: Patch) -> bool:
    site, module, name, value = patch
    if isinstance(site, ast.Attribute) and (self_class(module) or patches.is_temporary(site)):
        return False
    is_saved = isinstance(value, ast.Attribute) and value.attr == "forward"
    if not (_binds(value) or is_saved or name == "forward" or isinstance(value, ast.Lambda)):
        return False
    values = facts.values(value)
    if has(values, Kind.METHOD) and self_class(getattr(value, "value", value)):
        return True  # A wrapper that keeps the module lends it a method.
    closures = [v.ref for v in values if isinstance(v.ref, Function) and not v.via]
    parts = [value, *(node for function in closures for node in variables.captured(function))]
    return any(_mentions(part, module) for part in parts)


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
    if patch.name.lstrip("_").startswith("forward") and (
        patch.name == "forward" or _binds(patch.value)
    ):
        return True
    parts = [
        value
        for other in together
        for node in syntax.walk(other.value)
        if isinstance(node, ast.Name | ast.Lambda)
        for value in facts.values(node)
    ]
    functions = [s for value in parts if isinstance(value.ref, Function) for s in value.ref.walk()]
    has_forward = any(other.name.lstrip("_").startswith("forward") for other in together)
    if has_forward and any(patch.name in function.index.attributes for function in functions):
        return True
    if classes := [
        v.ref
        for each in facts.values(patch.module)
        for v in facts.given(each)
        if isinstance(v.ref, Class)
    ]:
        return any(
            facts.is_module(cls) and any(facts.replica_reads(Attribute(cls, patch.name)))
            for cls in classes
        )
    reads = [
        n
        for s in facts.module.scopes_with(patch.name)
        for n in s.index.attributes.get(patch.name, [])
    ]
    return _binds(patch.value) and any(
        syntax.call_of(n) and facts.runs(n) and facts.is_replica(n.value) for n in reads
    )


def _check_is_simple(patch: Patch) -> None:
    """The fix reads the module's expression once more."""
    is_simple = all(
        isinstance(n, ast.Name | ast.Attribute | ast.Subscript | ast.Constant | ast.Load)
        for n in ast.walk(patch.module)
    )
    require(is_simple, f"`{brief(patch.module)}` is computed")
    statement = syntax.statement_of(patch.site)
    is_alone = getattr(statement, "value", None) is patch.site or getattr(
        statement, "targets", []
    ) == [patch.site]
    require(
        is_alone and not isinstance(statement, ast.Return),
        f"{where(patch.site)} does something else too",
    )


def _rebind(facts: Facts, together: list[Patch]) -> Fix:
    support = Support(facts.names, together[0].site)
    helper, changes = support.helper("_rebind_on_replicas"), []
    for patch in together:
        _check_is_simple(patch)
        _check_reaches_only(facts, patch)
    per_replica.check_types_are_not_tested(facts, [facts.module])
    statements = {
        syntax.statement_of(patch.site): patch
        for patch in sorted(together, key=lambda p: syntax.start(p.site))
    }
    names: list[str] = []
    for statement, patch in statements.items():
        names.append(f'"{patch.name}"')
        block = edits.block_of(statement)
        if not any(
            following in statements for following in block[block.index(statement) + 1 :][:1]
        ):
            changes += edits.insert_after(
                statement, f"{helper}({ast.unparse(patch.module)}, {', '.join(names)})"
            )
            names = []
    listed = ", ".join(dict.fromkeys(f"`{patch.name}`" for patch in together))
    return Fix(f"bind {listed} anew on each replica", (*support.edits, *changes))


def _check_reaches_only(facts: Facts, patch: Patch) -> None:
    """A replica can bind a function anew to itself and its parts, and to nothing else."""
    if _is_restored(facts, patch):
        return
    for value in facts.values(patch.value):
        is_own = isinstance(patch.value, ast.Attribute) and syntax.same(
            patch.value.value, patch.module
        )
        require(
            is_own or value.kind in (Kind.FUNCTION, Kind.METHOD),
            f"`{brief(patch.value)}` is made out of dpfix's sight",
        )
        for node, kept in facts.kept(value):
            is_ours = (
                _mentions(node, patch.module)
                or kept in facts.values(patch.module)
                or kept.whole in facts.values(patch.module)
            )
            is_harmless = kept.kind is Kind.UNKNOWN or (
                kept.kind is Kind.OBJECT and not kept.is_self
            )
            require(
                (is_ours and kept.kind is not Kind.TENSOR) or is_harmless,
                f"the replacement also keeps `{brief(node)}`",
            )


def _restore_by_deleting(facts: Facts, together: list[Patch]) -> Fix:
    (patch,) = together
    _check_is_simple(patch)
    store, scope = patch.site, scope_of(patch.site)
    saved = patches.saved_by(store) if isinstance(store, ast.Attribute) else None
    require(saved, "it is saved in one place and restored in another")
    assert saved
    require(
        _is_same_module(facts, saved, patch.module),
        f"`{brief(patch.module)}` may be another module by then",
    )
    require(not variables.visible("vars", store), "the file has its own `vars`")
    removed = [
        node
        for each in facts.module.scopes_with("forward")
        for node in patches.removals(each, "forward")
        if not _is_our_undo(node)
    ]
    require(not removed, "other code removes `forward` from an instance")
    saves = sorted(
        {
            s
            for n in scope.index.attributes["forward"]
            if syntax.is_store(n) and (s := patches.saved_by(n))
        },
        key=syntax.start,
    )
    flag = "had_own_forward" + (f"_{saves.index(saved) + 1}" if len(saves) > 1 else "")
    while any(flag in each.index.bindings or flag in each.index.loads for each in scope.walk()):
        flag += "_"
    module, statement = ast.unparse(patch.module), syntax.statement_of(store)
    guard = op.Guard(flag, f'vars({module}).pop("forward", None)', edits.indentation(statement))
    changes = [
        *edits.insert_before(syntax.statement_of(saved), f'{flag} = "forward" in vars({module})'),
        *edits.own_lines(statement),
        edits.change(statement, guard),
    ]
    return Fix("restore `forward` without leaving it in the instance", tuple(changes))


def _is_our_undo(node: ast.AST) -> bool:
    """`pop("forward", None)` does not mind whether there is one."""
    return isinstance(node, ast.Call) and syntax.last_name(node) == "pop" and len(node.args) == 2


def _is_same_module(facts: Facts, saved: ast.Attribute, module: ast.expr) -> bool:
    """A plain variable that has not been assigned in between, and that is no wrapper's."""
    then = saved.value
    if not (isinstance(then, ast.Name) and isinstance(module, ast.Name)):
        return False
    found = variables.definitions(module)
    is_stable = found == variables.definitions(then) and not any(
        syntax.start(then) < syntax.start(b) for b in found
    )
    classes = [
        v.ref
        for each in facts.values(module)
        for v in facts.given(each)
        if isinstance(v.ref, Class)
    ]
    return is_stable and not any(facts.classes.method(cls, "__setattr__") for cls in classes)


DELETE = Form("deleting it", _restore_by_deleting)
REBIND = Form("binding it anew", _rebind)
RULE = Rule(__name__, __doc__, check)
