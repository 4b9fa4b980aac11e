"""What must hold before weights that were left out are registered on a module."""

import ast
from collections.abc import Iterable

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import is_surely_module
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Pattern, Search, Use, named
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    file_of,
    function_of,
    in_init,
    in_same_scope,
    scope_of,
    self_class,
)
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Decline, account, require, where

_HARMLESS: set[Pattern] = {
    *(How.INSPECT, How.TRUTH, How.TYPE_TEST, How.SHOW, How.COMPARE, How.KEY, How.NUMBER),
    *(How.ATTRIBUTE, How.DISCARD, How.SET_MODE, How.MOVE, How.OPERAND, How.ANY_DEVICE),
    *(How.TO_HOST, *named(How.MUTATE, "requires_grad grad")),
}
"""What a visit may do to new parts, beyond training them: look, and set their mode or device."""
_SERVE_TRAINING = {each.last for each in library.SIGNATURES.values() if each.first is How.OPTIMISE}
_TRAINS: set[Pattern] = {How.OPTIMISE, How.STORE, How.RETURN}


def announce(facts: Facts, attribute: Attribute, summary: str, edits: Iterable[Edit]) -> Fix:
    """A fix that adds checkpoint keys."""
    loads = facts.certain.strict_loads(attribute.cls)
    places = tuple((file_of(call).path, call.lineno) for call in loads)
    return Fix(summary, tuple(edits), (str(attribute),), places)


def check_class(facts: Facts, attribute: Attribute) -> None:
    """The class must treat a new child as `nn.Module` does."""
    cls, name = attribute
    require(name not in library.MODULE_ATTRIBUTES, f"`{name}` hides a method of Module: rename it")
    require(is_surely_module(facts.project, cls), f"`{cls.name}` is not sure to be a Module")
    for member in facts.classes.family(cls):
        for base in facts.classes.outside_bases(member):
            reason = f"`{member.name}` is a `{base}`, which treats its children in its own way"
            require(not (library.is_container(base) or base.endswith("ScriptModule")), reason)
        for method in ("__setattr__", "__getattr__", "__getattribute__"):
            require(not member.method(method), f"`{member.name}` has its own `{method}`")
        calls = init.index.attributes["__init__"] if (init := member.method("__init__")) else []
        is_once = all(syntax.exclude_each_other(a, b) for a in calls for b in calls if a is not b)
        require(is_once, f"`{member.name}` may set the module up twice, and drop what it has")


def check_is_ready(facts: Facts, store: ast.AST) -> None:
    """At an assignment, the instance must be ready to take children, and be no replica."""
    require(not facts.runs(store), f"{where(store)} assigns it while the model runs")
    sites = [store]
    for site in sites:
        scope = scope_of(site)
        if in_init(site):
            calls = scope.index.attributes["__init__"]
            is_ready = calls and not any(syntax.is_before(site, call) for call in calls)
            require(is_ready, f"{where(site)} may assign it before `super().__init__()`")
        elif isinstance(scope, Function):
            callers = facts.certain.calls(scope, Search.PROJECT)
            sites += [use.at for use, callee in callers if callee and use.at not in sites]


def check_visits(
    facts: Facts, cls: Class, kinds: Iterable[Kind], before: ast.AST | None = None
) -> None:
    """Code that visits all parts of a model must do nothing to the new ones but train them.

    Visits by the constructor that come `before` the registration do not see them.
    """
    for kind in kinds:
        visits = facts.certain.visits(cls, kind)
        uses = (
            use for visit, use in visits if not (before and _is_missed(facts, visit, use, before))
        )
        keeps = _HARMLESS | _TRAINS if kind is Kind.PARAMETER else _HARMLESS
        try:
            account((_judged(facts, use, kind) for use in uses), keeps, "the fix")
        except Decline as decline:
            reason = "once it is registered, code that visits the model's parts gets it too"
            raise Decline(f"{reason}: {decline}") from None


def _judged(facts: Facts, use: Use, kind: Kind) -> Use:
    if use.how in (How.OPERAND, How.NUMBER) and facts.runs(use.at):
        return use._replace(how=How.MEET)  # It would change the output.
    is_sized = use.how is How.INSPECT and use.name in ("numel", "nelement", "size", "shape")
    owner = scope_of(use.at).owner if is_sized and in_init(use.at) else None
    if owner and facts.is_module(owner) and not isinstance(syntax.statement_of(use.at), ast.Expr):
        return use._replace(how=How.COUNT)  # A constructor may build a layer of that size.
    is_handed_out = use.how is How.ESCAPE and kind is Kind.PARAMETER and use.path
    return use._replace(how=How.OPTIMISE) if is_handed_out and _may_optimise(facts, use.at) else use


def _may_optimise(facts: Facts, call: ast.AST) -> bool:
    """Whether a call out of sight is to an optimiser, or to something that serves one."""
    if not isinstance(call, ast.Call) or facts.runs(call):
        return False
    names = [facts.names.dotted(node) for node in variables.sources(call.func)]
    is_stepped = any(use.name in ("step", "zero_grad") for use in facts.follow(call))
    is_known = "torch.optim" in names or syntax.last_name(call) in _SERVE_TRAINING
    return bool(is_known or is_stepped or syntax.keyword(call, "lr"))


def _is_missed(facts: Facts, visit: ast.AST, use: Use, point: ast.AST) -> bool:
    is_earlier = _is_earlier(facts, visit, point)
    reason = f"{where(use.node)} makes an optimiser before they could be registered"
    require(not (is_earlier and use.how is How.OPTIMISE), reason)
    return is_earlier


def _is_earlier(facts: Facts, visit: ast.AST, point: ast.AST) -> bool:
    """Whether a visit of `self` happens only in a constructor, before a point in it."""
    function = function_of(visit)
    if not (function and self_class(syntax.root_of(getattr(visit, "func", visit)))):
        return False
    if in_same_scope(visit, point):
        return syntax.start(visit) < syntax.end(point)
    calls = facts.certain.calls(function, Search.PROJECT)
    return bool(calls) and all(
        callee and in_same_scope(use.at, point) and _is_earlier(facts, use.at, point)
        for use, callee in calls
    )
