"""State that `forward` rebinds, and that a later call or the caller reads.

The assignment lands on the replica, which is thrown away after the call. Nothing fails: the
counter or running average just never moves.

Before:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        self.centre = 0.9 * self.centre + 0.1 * x.detach().mean(0)
        return x - self.centre
```

After, with `--unsafe-fixes`:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        self.centre.copy_(
            (0.9 * self.centre + 0.1 * x.detach().mean(0)).detach()
        )
        return x - self.centre
```

An update in place is kept from the first replica, as batch norm's is. That fix is unsafe: aliases
of the old tensor see the update, and no gradient passes through it. It is made for a buffer that
is computed from its old value. Return anything else from `forward`.

A layer that `forward` builds on its first call is lost in the same way.

Moving a tensor to the input's device, a cache that is rebuilt when it does not fit, and a value
that is written and read within one call are not reported.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from dpfix.analysis.model import guesses, library
from dpfix.analysis.model.accesses import own_accesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import is_instance
from dpfix.analysis.model.library import Lands, Made
from dpfix.analysis.model.vocabulary import TENSORS, Attribute, How, Kind, Search, Use, has, only
from dpfix.analysis.model.weights import Weights
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import (
    default_of,
    file_of,
    function_of,
    in_init,
    in_same_scope,
    own_name,
    scope_of,
    self_class,
)
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared.in_place import IN_PLACE, Rebound

_SET_WEIGHTS = ("copy_", "mul_", "add_", "sub_", "div_")


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        nodes = [access.node for access in own_accesses(facts.project, *attribute)]
        stores = [n for n in nodes if isinstance(n, ast.Attribute) and syntax.is_store(n)]
        writes = [each for each in stores if not in_init(each) and _is_lost(facts, attribute, each)]
        if writes and not facts.is_managed(attribute):
            yield _hazard(attribute.name, writes, Rebound(writes, _buffers(facts, attribute)))
        is_built = any(in_init(s) and has(facts.values(s), Kind.MODULE, *TENSORS) for s in stores)
        for store in (s for s in stores if not (in_init(s) or s in writes or is_built)):
            yield from _late_layer(facts, attribute.name, store, store)
    for slot in facts.by_setattr(facts.module):
        name, (value,), reads = slot.name, slot.stores, facts.slot_reads(slot)
        call = syntax.call_taking(value) or value
        if set(reads).intersection(variables.sources(value)) and _is_updated(facts, value, reads):
            yield _hazard(name, [call], Rebound([], []))
        yield from _late_layer(facts, name, call, value)


def _hazard(name: str, writes: Sequence[ast.AST], rebound: Rebound) -> Hazard:
    return Hazard(
        writes,
        f"`{name}` is assigned on a replica, "
        "which is thrown away after the call, so the new value is lost",
        f"return `{name}` from `forward`, or make it a buffer of a fixed size and set it with "
        "`copy_()` under `torch.no_grad()`",
        [IN_PLACE],
        rebound,
    )


def _is_updated(facts: Facts, value: ast.AST, reads: Sequence[ast.AST]) -> bool:
    is_new = isinstance(value, ast.expr) and any(_is_transformed(facts, r, value) for r in reads)
    return is_new and facts.runs_as_replica(value)


def _late_layer(facts: Facts, name: str, site: ast.AST, value: ast.AST) -> Iterator[Hazard]:
    """A layer with weights that is built on the first call."""
    made = [v for v in facts.values(value) if v.is_layer and not v.whole]
    made = [v for v in made if isinstance(v.site, ast.Call) and in_same_scope(v.site, site)]
    if any(facts.weights_of(v) is Weights.SAVED for v in made) and _is_only_built_late(facts, site):
        yield Hazard(
            [site],
            f"the weights in `{name}` are built on a replica, which is thrown away after the "
            "call, so each call gets new ones and none is trained",
            f"build `{name}` in `__init__`, or call the model once before you wrap it and "
            "make its optimiser",
            "its size may depend on the input",
        )


def _is_only_built_late(facts: Facts, site: ast.AST) -> bool:
    function = function_of(site)
    if not function or in_init(site) or not facts.runs_as_replica(site, Search.NEAR):
        return False
    if function.owner and facts.classes.outside_bases(function.owner) != ("torch.nn.Module",):
        return False  # Its base may have built it already.
    return not any(in_init(use.at) for use, _ in facts.calls(function, Search.NEAR))


def _stores(facts: Facts, attribute: Attribute) -> list[ast.AST]:
    return [write.node for write in facts.writes(attribute, Search.NEAR) if own_name(write.node)]


def _is_lost(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    value, is_increased = variables.origin(write), syntax.is_augmented(write)
    is_flag = isinstance(value, ast.Constant) and not (is_increased or syntax.conditions(write))
    if value is None or is_flag or not facts.runs_as_replica(write, Search.NEAR):
        return False
    held = [each for store in _stores(facts, attribute) for each in facts.values(store)]
    if is_increased:  # On a tensor or a list, `+=` works in place.
        is_tensor = has(held, *TENSORS, Kind.LIST) or _buffers(facts, attribute)
        return has(held, Kind.CONSTANT) and not is_tensor and _carries_over(facts, attribute, write)
    if has(held, Kind.MODULE) and any(map(syntax.call_of, facts.reads(attribute, Search.NEAR))):
        return False  # A layer that is moved or wrapped.
    if _starts_a_sequence(facts, write):
        return True
    previous = _previous(attribute, write)
    if any(_is_transformed(facts, read, value) for read in previous):
        return _carries_over(facts, attribute, write)
    if _marks_a_one_time_change(facts, write, value) or _is_saved_once(facts, attribute, write):
        return True
    if previous or _is_guarded_by_state(facts, write):
        return False
    if only(facts.values(value), Kind.CONSTANT, Kind.MODULE) or not facts.is_on_replica(value):
        return False
    return _is_read_by_next_call(facts, attribute, write) or _is_read_by_caller(facts, attribute)


def _starts_a_sequence(facts: Facts, write: ast.Attribute) -> bool:
    """`if is_first: self.state = ...` in `forward` or a method for it, which later calls fill."""
    function = function_of(write)
    calls = facts.calls(function, Search.NEAR) if function and not facts.is_entry(function) else ()
    for site in [write, *(use.at for use, _ in calls)]:
        flags = [b for test in syntax.conditions(site, "body") for b in variables.definitions(test)]
        if facts.is_entry(entry := scope_of(site)) and any(isinstance(b, ast.arg) for b in flags):
            reads = [n for n in entry.index.attributes[write.attr] if syntax.is_before(site, n)]
            later = [
                n for n in reads if not syntax.branches(site).items() <= syntax.branches(n).items()
            ]
            if any(facts.use_at(node).name == "setitem" for node in later):
                return True
    return False


def _marks_a_one_time_change(facts: Facts, write: ast.Attribute, value: ast.expr) -> bool:
    """`if not self.is_ready: <set weights in place>; self.is_ready = True`."""
    block = syntax.parent(syntax.statement_of(write))
    if not (isinstance(value, ast.Constant) and isinstance(block, ast.If)):
        return False
    if write.attr not in map(own_name, syntax.walk(block.test)):
        return False
    nodes = syntax.walk(block)
    for call in [n for n in nodes if isinstance(n, ast.Call) and own_name(n.func)]:
        nodes += [n for c in facts.callees(call) if c for n in syntax.walk_body(c.function.node)]
    members = [node for node in nodes if isinstance(node, ast.Attribute)]
    return any(n.attr in _SET_WEIGHTS or (n.attr == "data" and syntax.is_store(n)) for n in members)


def _buffers(facts: Facts, attribute: Attribute) -> list[ast.AST]:
    found = [write.node for write in facts.writes(attribute, Search.NEAR)]
    return [node for node in found if syntax.last_name(node) == "register_buffer"]


def _is_saved(facts: Facts, attribute: Attribute) -> bool:
    return any(not syntax.keyword(call, "persistent") for call in _buffers(facts, attribute))


def _is_saved_once(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """`if not self.is_ready:` on a flag in the checkpoint, which is no mere cache."""
    names = [own_name(t.operand) for t in syntax.conditions(write) if isinstance(t, ast.UnaryOp)]
    flags = [Attribute(attribute.cls, name) for name in names if name]
    return _is_saved(facts, attribute) and any(_is_saved(facts, flag) for flag in flags)


def _is_transformed(facts: Facts, previous: ast.AST, value: ast.expr) -> bool:
    """Whether the old value goes into the new through arithmetic or a layer."""
    within, old = set(variables.sources(value)), set(facts.values(previous))
    for use in facts.follow(previous, carry=partial(_keeps_values, facts)):
        if use.at not in within and within.isdisjoint(use.calls[:1]):
            continue
        if use.how is How.ESCAPE and any(each.is_member for each in facts.called(use.at)):
            return True
        is_repeated = use.name == "Mult" and use.path  # `[value] * n`
        is_handed_back = use.calls and old.intersection(facts.values(use.calls[0]))
        if use.how is How.OPERAND and not (is_repeated or is_handed_back):
            if not _takes_no_values(facts, use):
                return True
    return False


def _keeps_values(facts: Facts, use: Use) -> bool:
    if call := facts.library_call(use.at):
        return (
            call.made in (Made.VIEW, Made.COPY) or call.lands is Lands.HOST or use.how is How.WRAP
        )
    return use.how in (How.INDEX, How.SLICE) or (use.how, use.name) == (How.ATTRIBUTE, "data")


def _takes_no_values(facts: Facts, use: Use) -> bool:
    """A move or a view, or a new tensor that only takes the old one's size, type or device."""
    is_like = library.takes_no_values(use.name)
    is_bound = use.name == "max" and not syntax.receiver_of(use.at)  # A cache's length only grows.
    return is_like or is_bound or _keeps_values(facts, use)


def _carries_over(facts: Facts, attribute: Attribute, site: ast.AST) -> bool:
    """Whether an update builds on the last call's value, and not on one set earlier in this."""
    for store in _stores(facts, attribute):
        if store is site or _previous(attribute, store) or _is_guarded_by_state(facts, store):
            continue
        if in_same_scope(store, site):
            if None not in variables.stores_seen_by(site):
                return False
        elif _is_certain(facts, attribute, store) and facts.runs(store):
            return False
    return True


def _is_certain(facts: Facts, attribute: Attribute, reset: ast.AST) -> bool:
    """Whether a method resets the attribute whenever a replica calls it."""
    is_always = None not in variables.at_exit(f".{attribute.name}", scope_of(reset))
    tests = syntax.conditions(reset)
    is_default = all(_holds_by_default(facts, test) for test in tests)
    return is_always or (is_default and tests == syntax.conditions(reset, "body"))


def _holds_by_default(facts: Facts, test: ast.expr) -> bool:
    """A test of a helper's flag, which no replica passes."""
    flag = test.operand if isinstance(test, ast.UnaryOp) else test
    match variables.definitions(flag):
        case [ast.arg() as parameter] if isinstance(default := default_of(parameter), ast.Constant):
            passed = [each for each in facts.arguments(parameter) if each and each is not default]
            is_passed = facts.is_entry(scope_of(flag)) or any(map(facts.runs, passed))
            return bool(default.value) == (flag is test) and not is_passed
    return False


def _previous(attribute: Attribute, store: ast.AST) -> list[ast.AST]:
    """The reads of the attribute's old value that an assignment to it is computed from."""
    nodes = variables.sources(value) if (value := variables.origin(store)) else []
    return [node for node in nodes if own_name(node) == attribute.name]


def _is_guarded_by_state(facts: Facts, write: ast.AST) -> bool:
    """A cache: written only after a test of something that the same method writes."""
    scope, tests = scope_of(write), syntax.conditions(write)
    attributes = scope.index.attributes
    written = {name for name, nodes in attributes.items() if any(map(syntax.is_store, nodes))}
    for node in attributes[syntax.last_name(write)] if tests else ():
        if "test" in map(syntax.field_of, syntax.outward(node)):
            return True
    sites: list[ast.AST] = [each for each in scope.index.returns if syntax.is_before(each, write)]
    if scope.owner and scope.name not in facts.entries:
        sites += facts.reads(Attribute(scope.owner, scope.name), Search.NEAR)
    tests += [test for site in sites for test in syntax.conditions(site)]
    nodes = [node for test in tests for node in variables.sources(test)]
    return any((own_name(node) or syntax.string_of(node)) in written for node in nodes)


def _is_read_by_next_call(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """The method reads the value before it writes it, and nothing resets it in between."""
    scope = scope_of(write)
    for node in scope.index.attributes[write.attr] if facts.is_entry(scope) else ():
        if own_name(node) and syntax.is_load(node) and syntax.is_before(node, write):
            is_used = facts.use_at(node).how not in (How.INSPECT, How.TRUTH, How.COMPARE)
            if is_used and _carries_over(facts, attribute, node):
                return True
    return False


def _is_read_by_caller(facts: Facts, attribute: Attribute) -> bool:
    """Only code off the replica reads it: a getter, a loss, or the checkpoint."""
    if _is_saved(facts, attribute):
        return True
    reads = [access for access in facts.accesses(attribute, Search.PROJECT) if access.is_read]
    own, others = [read.node for read in reads if read.own_class], []
    if not any(map(facts.runs, own)) and any(_serves_the_caller(facts, read) for read in own):
        return True
    for read in reads:
        if read.receiver and not read.own_class:
            is_ours = any(is_instance(facts, v, attribute.cls) for v in facts.values(read.receiver))
            if is_ours or (not own and file_of(read.node).has_word(attribute.cls.name)):
                others.append(read.node)
    return not any(map(facts.runs, others)) and not all(map(_runs_the_model_itself, others))


def _runs_the_model_itself(read: ast.AST) -> bool:
    """A method that calls its own module gets past the wrapper, and so reads the original."""
    called = [call.func for call in scope_of(read).index.calls]
    return any(own_name(func) == "forward" or self_class(func) for func in called)


def _serves_the_caller(facts: Facts, read: ast.AST) -> bool:
    """Not so in a constructor, nor in a method that an absent base may call during `forward`."""
    function = function_of(read)
    if not (function and function.owner) or facts.is_constructor(function):
        return False
    bases = facts.classes.outside_bases(function.owner)
    is_framed = any(
        not base.startswith("torch.") and not guesses.names_bare_module(base) for base in bases
    )
    return not (is_framed and function.inputs)


RULE = Rule(__name__, __doc__, check, rewrites=False, has_unsafe_fix=True)
