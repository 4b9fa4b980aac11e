"""Which code runs on a replica, found by walking back from it towards a `forward`."""

import ast
from collections import deque
from collections.abc import Iterator

from dpfix.analysis.model import callers, guesses, instances, library
from dpfix.analysis.model.questions import Questions
from dpfix.analysis.model.vocabulary import How, Search, Use
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, Function, Scope, scope_for, scope_of, self_class
from dpfix.analysis.solver import query


def is_entry(q: Questions, scope: Scope) -> bool:
    cls = scope.outer
    return (
        scope.name in q.entries
        and isinstance(scope, Function)
        and isinstance(cls, Class)
        and scope.receiver is not None
        and instances.is_module(q, cls)
        and not any(library.is_wrapper(base) for base in q.classes.outside_bases(cls))
    )


def runs(q: Questions, node: ast.AST, how_far: Search = Search.PROJECT) -> bool:
    """Whether a piece of code runs while a replica computes its output."""
    return bool(_entries(q, scope_of(node), how_far, False))


def runs_as_replica(q: Questions, node: ast.AST, how_far: Search = Search.PROJECT) -> bool:
    """Like `runs`, but `self` is the replica there, as it is not in a hook or a callback."""
    return bool(_entries(q, scope_of(node), how_far, True))


@query("reach")
def _entries(q: Questions, start: Scope, how_far: Search, as_replica: bool) -> Iterator[Scope]:
    """One entry that leads to a scope. All near callers are tried before any far one."""
    if is_entry(q, start):
        yield start
        return
    if not (isinstance(start, Function) and _may_be_called(q, start)):
        return
    near, far, seen = deque([start]), deque[Function](), {start}
    while near or far:
        function, search = (near.popleft(), Search.NEAR) if near else (far.popleft(), how_far)
        if search is not how_far:
            far.append(function)
        for caller in _callers(q, function, search, as_replica):
            if caller is None or is_entry(q, caller):
                yield caller or function
                return
            if isinstance(caller, Function) and caller not in seen and _may_be_called(q, caller):
                seen.add(caller)
                near.append(caller)


def _may_be_called(q: Questions, scope: Function) -> bool:
    """False for what builds a model or runs the whole of it, and for what torch or Python call."""
    if not scope.is_method:
        return True
    name = scope.name
    if name in callers.IMPLICIT and scope.owner and not instances.is_module(q, scope.owner):
        return not any(library.is_wrapper(b) for b in q.classes.outside_bases(scope.owner))
    is_implicit = name in library.MODULE_ATTRIBUTES or name in q.entries or name.endswith("__")
    if is_implicit or scope.is_marked("classmethod"):
        return False
    runs_itself = any(
        isinstance(c.func, ast.Name) and self_class(c.func) for c in scope.index.calls
    )
    return not runs_itself or guesses.may_be_a_step(name)


@query("callers")
def _callers(
    q: Questions, function: Function, how_far: Search, as_replica: bool
) -> Iterator[Scope | None]:
    """The scopes that may call a function. None stands for torch, which calls hooks."""
    if function.is_method and function.name in callers.IMPLICIT:
        yield from (scope_of(use.at) for use, _ in callers.implicit_calls(q, function, how_far))
        return
    for mention in callers.mentions(q, function, how_far):
        call = syntax.call_of(mention)
        if is_for_export(mention):
            continue
        if syntax.field_of(call or mention) == "decorator_list":
            yield scope_for(syntax.parent(call or mention))
        elif call or function.is_property:
            yield scope_of(mention)
        else:
            for use in q.follow(mention, carry=_is_wrapped):
                is_lent = use.how is How.HOOK or scope_of(use.at).owner is not function.owner
                if as_replica and function.owner and is_lent:
                    yield scope_of(mention)
                elif use.how is How.HOOK or (use.how is How.STORE and use.name in q.entries):
                    yield None
                elif use.how in (How.CALL, How.ESCAPE, How.RETURN):
                    yield scope_of(use.at)


def is_for_export(node: ast.AST) -> bool:
    """Whether code runs only while a model is traced, which is not done on replicas."""
    tests = syntax.conditions(node, "body")
    for statement in scope_of(node).index.returns:  # `if not is_tracing(): return`
        if syntax.is_before(statement, node) and len(syntax.branches(statement)) == 1:
            outer = syntax.conditions(statement, "body")
            is_past = not syntax.is_inside(node, syntax.parent(statement))
            tests += [test.operand for test in outer if isinstance(test, ast.UnaryOp) and is_past]
    return any(syntax.last_name(test) in library.EXPORT_TESTS for test in tests)


def is_hook(q: Questions, function: Function) -> bool:
    uses = (use for use, _ in q.calls(function, Search.NEAR))
    return any(use.how is How.HOOK for use in uses)


def is_constructor(q: Questions, scope: Scope) -> bool:
    """Whether a method is `__init__`, or a helper that only constructors call."""
    found, seen = [scope], {scope}
    for each in found:
        if each.name != "__init__":
            if not isinstance(each, Function) or is_entry(q, each):
                return False
            new = {scope_of(use.at): None for use, _ in q.calls(each, Search.PROJECT)}
            if not new:
                return False
            found += [caller for caller in new if caller not in seen]
            seen.update(new)
    return True


def _is_wrapped(use: Use) -> bool:
    """`partial(f)`, `MethodType(f, m)` and `f.__get__(m)` give something that calls `f`."""
    return use.how in (How.WRAP, How.ESCAPE, How.METHOD) and isinstance(use.at, ast.Call)
