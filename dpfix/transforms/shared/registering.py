"""What must hold before weights that were left out are registered on a module."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import is_surely_module
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, Use
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function, Scope, file_of, scope_of, self_class
from dpfix.findings import Edit, Fix
from dpfix.transforms.form import Decline, account, require, where

_HARMLESS = {
    *(How.INSPECT, How.TRUTH, How.TYPE_TEST, How.SHOW, How.COMPARE, How.KEY, How.NUMBER),
    *(How.ATTRIBUTE, How.DISCARD, How.SET_MODE, How.MOVE, How.OPERAND, How.ANY_DEVICE),
    *(How.TO_HOST, (How.MUTATE, "requires_grad"), (How.MUTATE, "grad")),
}
"""What a visit may do to new parts, beyond training them: look, and set their mode or device."""
_TRAINS = {How.OPTIMISE, How.STORE, How.RETURN}


def announce(facts: Facts, attribute: Attribute, summary: str, edits: Iterable[Edit]) -> Fix:
    """A fix that adds checkpoint keys."""
    loads = facts.certain.strict_loads(attribute.cls)
    places = tuple((file_of(call).path, call.lineno) for call in loads)
    return Fix(summary, tuple(edits), (str(attribute),), places)


def check_class(facts: Facts, cls: Class) -> None:
    """The class must treat a new child as `nn.Module` does."""
    require(is_surely_module(facts.project, cls), f"`{cls.name}` is not sure to be a Module")
    for member in facts.classes.family(cls):
        for base in facts.classes.outside_bases(member):
            is_special = library.is_container(base) or base.endswith("ScriptModule")
            require(
                not is_special,
                f"`{member.name}` is a `{base.rpartition('.')[2]}`, which treats its children in its own way",
            )
        for name in ("__setattr__", "__getattr__", "__getattribute__"):
            require(not member.method(name), f"`{member.name}` has its own `{name}`")
        calls = _base_constructions(member.method("__init__"))
        is_once = all(syntax.exclude_each_other(a, b) for a in calls for b in calls if a is not b)
        require(is_once, f"`{member.name}` may set the module up twice, and drop what it has")


def _base_constructions(scope: Scope | None) -> list[ast.Attribute]:
    return scope.index.attributes.get("__init__", []) if scope else []


def check_is_ready(facts: Facts, store: ast.AST) -> None:
    """At an assignment, the instance must be ready to take children, and be no replica."""
    require(not facts.runs(store), f"{where(store)} assigns it while the model runs")
    sites, seen = [store], {scope_of(store)}
    for site in sites:
        scope = scope_of(site)
        if scope.name == "__init__":
            calls = _base_constructions(scope)
            is_early = any(syntax.start(call) > syntax.start(site) for call in calls) or not calls
            require(not is_early, f"{where(site)} may assign it before `super().__init__()`")
        elif isinstance(scope, Function):
            callers = [
                use.at for use, callee in facts.certain.calls(scope, Search.PROJECT) if callee
            ]
            sites += [
                call
                for call in callers
                if scope_of(call) not in seen or scope_of(call).name == "__init__"
            ]
            seen.update(map(scope_of, callers))


def check_visits(
    facts: Facts, cls: Class, kinds: Iterable[Kind], before: ast.AST | None = None
) -> None:
    """Code that visits all parts of a model must do nothing to the new ones but train them.

    Visits by the constructor that come `before` the registration do not see them.
    """
    for kind in kinds:
        uses = (
            use
            for visit, use in facts.certain.visits(cls, kind)
            if not (before and _is_earlier(facts, visit, before))
        )
        keeps = _HARMLESS | (_TRAINS if kind is Kind.PARAMETER else set())
        try:
            account(_judged(facts, uses, kind), keeps, "the fix")
        except Decline as decline:
            raise Decline(
                f"once it is registered, code that visits the model's parts gets it too: {decline}"
            ) from None


def _judged(facts: Facts, uses: Iterable[Use], kind: Kind) -> Iterator[Use]:
    for use in uses:
        if use.how in (How.OPERAND, How.NUMBER) and facts.runs(use.at):
            yield use._replace(how=How.MEET)  # It would change the output.
        elif use.how is How.ESCAPE and kind is Kind.PARAMETER and _leaves_the_project(facts, use):
            yield use._replace(how=How.OPTIMISE)
        else:
            yield use


def _leaves_the_project(facts: Facts, use: Use) -> bool:
    """All parameters at once, handed to a library: that is how a model is given to an optimiser."""
    is_call = isinstance(use.at, ast.Call) and bool(use.path)
    return is_call and not any(facts.certain.callees(use.at)) and not facts.runs(use.at)  # type: ignore[arg-type]


def _is_earlier(facts: Facts, visit: ast.AST, point: ast.AST) -> bool:
    """Whether a visit of `self` happens only in a constructor, before a point in it."""
    scope, receiver = scope_of(visit), syntax.root_of(getattr(visit, "func", visit))
    if not self_class(receiver):
        return False
    if scope is scope_of(point):
        return syntax.start(visit) < syntax.end(point)
    calls = list(facts.certain.calls(scope, Search.PROJECT)) if isinstance(scope, Function) else []
    return bool(calls) and all(
        callee and scope_of(use.at) is scope_of(point) and _is_earlier(facts, use.at, point)
        for use, callee in calls
    )
