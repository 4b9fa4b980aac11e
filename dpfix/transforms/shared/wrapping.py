"""What the rules about the script share: which models are wrapped, and how to get at them."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from dpfix.analysis.model import wrappers
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.questions import OutOfSteps
from dpfix.analysis.model.vocabulary import Callee, How, Kind, Value
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, default_of, function_of, in_init, own_name
from dpfix.editing import operations as op
from dpfix.editing.support import Support, check_unbound
from dpfix.findings import Edit
from dpfix.observations import Observation
from dpfix.transforms.form import change, require, where


def wrapped_models(facts: Facts, rule: str) -> list[Class]:
    """The classes whose outputs are gathered, as the project shows or a run has seen."""
    wide = facts.project_wide
    called = dict.fromkeys(wrapper for wrapper, _ in wide.wrapper_calls())
    found = [cls for wrapper in called for cls in wide.wrapped_classes(wrapper)]
    for seen in seen_here(facts, rule):
        assert seen.site
        classes = (scope for scope in facts.module.walk() if isinstance(scope, Class))
        found += [cls for cls in classes if syntax.covers(cls.node, seen.site.line)]
    return list(dict.fromkeys(found))


def wrapped_calls(facts: Facts, cls: Class) -> list[ast.Call]:
    """Where the project calls a wrapper that holds a model of this class."""
    wide = facts.project_wide
    return [call for each, call in wide.wrapper_calls() if cls in wide.wrapped_classes(each)]


def seen_here(facts: Facts, rule: str) -> Iterator[Observation]:
    """What a run has seen of a rule in the examined file."""
    for seen in facts.settings.observations:
        if seen.rule == rule and seen.site and seen.site.path == facts.module.file.path:
            yield seen


def check_is_only_the_models(
    facts: Facts, nodes: list[ast.Attribute], classes: list[Class]
) -> None:
    """Other code must not keep the name on the wrapper, where a rewritten use would miss it."""
    name, is_set = nodes[0].attr, any(map(syntax.is_store, nodes))
    members = (member for cls in classes for member in facts.classes.lineage(cls))
    is_models = any(c.index.bindings[name] or c.attributes(name) for c in members)
    for scope in (s for m in facts.project.texts.having(name) for s in m.scopes_with(name)):
        for node in scope.index.attributes[name] if not is_models else ():
            is_outside = syntax.is_store(node) and not own_name(node) and node not in nodes
            require(not is_outside, f"{where(node)} may put it on the wrapper")
        for node in scope.index.attributes[name] if is_set else ():
            is_left = node not in nodes and any(
                _is_a_copy(facts, v) for v in facts.values(node.value)
            )
            require(not is_left, f"{where(node)} may read it from a copy of the wrapper")
        for text in scope.index.spelled[name] if is_set else ():
            is_read = syntax.last_name(syntax.call_taking(text) or text) in ("getattr", "hasattr")
            require(not is_read, f"{where(text)} may look for it on the wrapper")


def _is_a_copy(facts: Facts, value: Value) -> bool:
    called = {each.dotted for each in facts.called(value.node)}
    is_copied = wrappers.is_wrapper(facts, value) and syntax.last_name(value.node).endswith("copy")
    return is_copied or (not value.path and "torch.load" in called)


def is_switched_off(facts: Facts, result: ast.expr, cls: Class) -> bool:
    """Whether `forward` returns something only for a flag that no call of the wrapper passes."""
    calls, function = wrapped_calls(facts, cls), function_of(result)
    flags = (b for test in syntax.conditions(result, "body") for b in variables.definitions(test))
    for flag in flags if calls and function else ():
        default = default_of(flag)
        if function and isinstance(default, ast.Constant) and not default.value:
            if not any(syntax.is_spread(c) or flag in Callee(function, 1).bind(c) for c in calls):
                return True
    return False


def unwrapped(facts: Facts, node: ast.expr) -> list[Edit]:
    """Make an expression give the model itself, whether or not it is wrapped."""
    values: list[Value] = []
    with suppress(OutOfSteps):  # The helper needs to know nothing.
        values = [value for value in facts.certain.origins(node) if not value.is_none]
    if values and all(_is_always_wrapped(facts, value) for value in values):
        return [change(facts, node, op.Member("module"))]
    is_scripted = facts.runs(node) and any(search.calls_of(facts.names, "torch.jit.script"))
    require(not is_scripted, "TorchScript could not compile the choice between wrapper and model")
    if isinstance(node, ast.Name) and values and all(_is_plain(facts, v) for v in values):
        check_unbound("getattr", node)
        return [change(facts, node, op.Replace(f'getattr({node.id}, "module", {node.id})'))]
    support = Support(facts, node)
    wrap = op.Wrap(support.helper("_unwrapped"))
    return [*support.edits, change(facts, node, wrap)]


def _is_always_wrapped(facts: Facts, value: Value) -> bool:
    """Until an attribute is given the wrapper, it may hold what code out of sight put there."""
    if not wrappers.is_wrapper(facts, value):
        return False
    stores = [use.at for use in facts.follow(value.node, (), value.via) if use.how is How.STORE]
    return all(in_init(store) and variables.is_inevitable(store) for store in stores)


def _is_plain(facts: Facts, value: Value) -> bool:
    """Whether it is a wrapper, or a model that is sure to have no `module` of its own."""
    if wrappers.is_wrapper(facts, value):
        return True
    if value.kind is not Kind.MODULE or not isinstance(value.ref, Class) or value.is_self:
        return False
    lineage = facts.classes.lineage(value.ref)
    is_open = facts.classes.outside_bases(value.ref) != ("torch.nn.Module",)
    words = ("module", "__getattr__")
    return not is_open and not any(c.attributes(w) or c.method(w) for c in lineage for w in words)
