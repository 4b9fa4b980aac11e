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

After, by hand:

```python
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        self.centre.lerp_(x.detach().mean(0), 0.1)
        return x - self.centre
```

An update in place is kept from the first replica, as batch norm's is. Return anything else from
`forward`. dpfix does not rewrite this, since which replica's value should win is your decision.

Moving a tensor to the input's device, a cache that is rebuilt when it does not fit, and a value
that is written and read within one call are not reported.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dpfix.analysis.model.accesses import own_accesses
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.instances import is_instance
from dpfix.analysis.model.library import Lands, Made
from dpfix.analysis.model.vocabulary import TENSORS, Attribute, How, Kind, Search, Use, has, only
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import default_of, function_of, own_name, scope_of, self_class
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts) -> Iterator[Hazard]:
    for attribute in facts.assigned_attributes():
        nodes = [
            a.node
            for a in own_accesses(facts.project, *attribute)
            if scope_of(a.node).name != "__init__"
        ]
        writes = [
            n
            for n in nodes
            if isinstance(n, ast.Attribute) and syntax.is_store(n) and _is_lost(facts, attribute, n)
        ]
        if writes and not facts.is_managed(attribute):
            yield Hazard(
                writes,
                f"`{attribute.name}` is assigned on a replica, which is thrown away after the call, "
                "so the new value is lost",
                "keep it in a buffer and update that in place, or return the value from `forward`",
                "which replica's value should be kept is a design decision",
            )


def _assigned(store: ast.AST) -> ast.expr | None:
    return syntax.value_of(store) or getattr(syntax.statement_of(store), "value", None)


def _stores(facts: Facts, attribute: Attribute) -> list[ast.AST]:
    return [
        a.node
        for a in facts.accesses(attribute, Search.NEAR)
        if a.how is How.ASSIGN and own_name(a.node)
    ]


def _is_lost(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    value = _assigned(write)
    is_plain_flag = isinstance(value, ast.Constant) and not (
        syntax.is_augmented(write) or syntax.conditions(write)
    )
    if value is None or is_plain_flag or not facts.runs_as_replica(write, Search.NEAR):
        return False
    held = [v for store in _stores(facts, attribute) for v in facts.values(store)]
    if syntax.is_augmented(write):  # On a tensor or a list, `+=` works in place.
        is_number = has(held, Kind.CONSTANT) and not has(held, *TENSORS, Kind.LIST)
        return (
            is_number and not _buffers(facts, attribute) and _carries_over(facts, attribute, write)
        )
    if has(held, Kind.MODULE) and any(map(syntax.call_of, facts.reads(attribute, Search.NEAR))):
        return False  # A layer that is moved or wrapped.
    previous = _previous(attribute, write)
    if any(_is_transformed(facts, read, value) for read in previous):
        return _carries_over(facts, attribute, write)
    if _marks_a_one_time_change(facts, write, value) or _is_saved_once(facts, attribute, write):
        return True
    if (
        previous
        or _is_guarded_by_state(facts, write)
        or only(facts.values(value), Kind.CONSTANT, Kind.MODULE)
    ):
        return False
    return facts.is_on_replica(value) and (
        _is_read_by_next_call(facts, attribute, write) or _is_read_by_caller(facts, attribute)
    )


def _marks_a_one_time_change(facts: Facts, write: ast.Attribute, value: ast.expr) -> bool:
    """`if not self.is_ready: <set weights in place>; self.is_ready = True`."""
    block = syntax.parent(syntax.statement_of(write))
    if not (isinstance(value, ast.Constant) and isinstance(block, ast.If)):
        return False
    if all(own_name(node) != write.attr for node in syntax.walk(block.test)):
        return False
    nodes = syntax.walk(block)
    methods = [
        c.function
        for n in nodes
        if isinstance(n, ast.Call) and own_name(n.func)
        for c in facts.callees(n)
        if c
    ]
    attributes = [n for n in nodes if isinstance(n, ast.Attribute)]
    attributes += [
        n for method in methods for each in method.index.attributes.values() for n in each
    ]
    return any(
        (n.attr == "data" and syntax.is_store(n))
        or n.attr in ("copy_", "mul_", "add_", "sub_", "div_")
        for n in attributes
    )


def _buffers(facts: Facts, attribute: Attribute) -> list[ast.Call]:
    found = [a.node for a in facts.accesses(attribute, Search.NEAR) if a.how is How.REGISTER]
    return [
        n for n in found if isinstance(n, ast.Call) and syntax.last_name(n) == "register_buffer"
    ]


def _is_saved(facts: Facts, attribute: Attribute) -> bool:
    return any(not syntax.keyword(call, "persistent") for call in _buffers(facts, attribute))


def _is_saved_once(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """`if not self.is_ready:` on a flag in the checkpoint, which is no mere cache."""
    flags = [own_name(t.operand) for t in syntax.conditions(write) if isinstance(t, ast.UnaryOp)]
    return _is_saved(facts, attribute) and any(
        _is_saved(facts, Attribute(attribute.cls, f)) for f in flags if f
    )


def _is_transformed(facts: Facts, previous: ast.AST, value: ast.expr) -> bool:
    """Whether the old value goes into the new through arithmetic or a layer."""
    within = set(variables.sources(value))
    for use in facts.follow(previous, carry=lambda use: [use.at] * _keeps_values(facts, use)):
        if use.at in within or (use.calls and use.calls[0] in within):
            is_repeated = use.name == "Mult" and bool(use.path)  # `[value] * n`
            is_layer = (
                use.how is How.ESCAPE
                and isinstance(use.at, ast.Call)
                and any(v.is_member for v in facts.values(use.at.func))
            )
            is_handed_back = use.calls and any(
                v in facts.values(previous) for v in facts.values(use.calls[0])
            )
            if is_layer or (
                use.how is How.OPERAND
                and not (is_repeated or is_handed_back or _takes_no_values(facts, use))
            ):
                return True
    return False


def _keeps_values(facts: Facts, use: Use) -> bool:
    signature = facts.signature_of(use.at) if isinstance(use.at, ast.Call) else None
    is_same = signature and (
        signature.made in (Made.VIEW, Made.COPY)
        or signature.lands is Lands.HOST
        or use.how is How.WRAP
    )
    return (
        bool(is_same)
        or use.how in (How.INDEX, How.SLICE)
        or (use.how is How.ATTRIBUTE and use.name == "data")
    )


def _takes_no_values(facts: Facts, use: Use) -> bool:
    """A move or a view, or a new tensor that only takes the old one's size, type or device."""
    return (
        _keeps_values(facts, use)
        or use.name.startswith("new")
        or use.name.endswith("_like")
        or (use.name == "max"
        and isinstance(getattr(use.at, "func", None), ast.Name))
    )


def _carries_over(facts: Facts, attribute: Attribute, site: ast.AST) -> bool:
    """Whether an update builds on the last call's value, and not on one set earlier in this."""
    resets = [
        s
        for s in _stores(facts, attribute)
        if s is not site and not _previous(attribute, s) and not _is_guarded_by_state(facts, s)
    ]
    reaching = variables.reaching(f".{attribute.name}", site)
    is_fresh = None not in reaching and any(
        reset in reaching or scope_of(reset) is scope_of(site) for reset in resets
    )
    elsewhere = [reset for reset in resets if scope_of(reset) is not scope_of(site)]
    return not is_fresh and not any(
        _is_certain(facts, attribute, reset) and facts.runs(reset) for reset in elsewhere
    )


def _is_certain(facts: Facts, attribute: Attribute, reset: ast.AST) -> bool:
    """Whether a method resets the attribute whenever a replica calls it."""
    return None not in variables.at_exit(f".{attribute.name}", scope_of(reset)) or all(
        arm == "body" and _holds_by_default(facts, outer.test)
        for outer, arm in syntax.branches(reset).items()
        if isinstance(outer, ast.If | ast.IfExp)
    )


def _holds_by_default(facts: Facts, test: ast.expr) -> bool:
    """A test of a helper's flag, which no replica passes."""
    flag = test.operand if isinstance(test, ast.UnaryOp) else test
    found = variables.definitions(flag) if isinstance(flag, ast.Name) else []
    default = default_of(found[0]) if len(found) == 1 else None
    if not isinstance(default, ast.Constant) or facts.is_entry(scope_of(flag)):
        return False
    passed = [each for each in facts.arguments(found[0]) if each and each is not default]  # type: ignore[arg-type]
    return bool(default.value) == (flag is test) and not any(map(facts.runs, passed))


def _previous(attribute: Attribute, store: ast.AST) -> list[ast.AST]:
    """The reads of the attribute's old value that an assignment to it is computed from."""
    value = _assigned(store)
    return [
        node
        for node in (variables.sources(value) if value else [])
        if own_name(node) == attribute.name
    ]


def _is_guarded_by_state(facts: Facts, write: ast.AST) -> bool:
    """A cache: written only after a test of something that the same method writes."""
    scope = scope_of(write)
    attributes = scope.index.attributes
    written = {name for name, nodes in attributes.items() if any(map(syntax.is_store, nodes))}
    tests = syntax.conditions(write)
    if tests:
        tests += [
            n
            for n in attributes[syntax.last_name(write)]
            if any(syntax.field_of(o) == "test" for o in syntax.outward(n))
        ]
    tests += [
        t
        for r in scope.index.returns
        if syntax.start(r) < syntax.start(write)
        for t in syntax.conditions(r)
    ]
    callers = (
        facts.reads(Attribute(scope.owner, scope.name), Search.NEAR)
        if scope.owner and scope.name not in facts.entries
        else []
    )
    tests += [test for call in callers for test in syntax.conditions(call)]
    return any(
        (own_name(n) or syntax.string_of(n)) in written
        for test in tests
        for n in variables.sources(test)
    )


def _is_read_by_next_call(facts: Facts, attribute: Attribute, write: ast.Attribute) -> bool:
    """The method reads the value before it writes it, and nothing resets it in between."""
    reads = [
        n for n in scope_of(write).index.attributes[write.attr] if own_name(n) and syntax.is_load(n)
    ]
    earlier = [
        n
        for n in reads
        if syntax.start(n) < syntax.start(write)
        and facts.use_at(n).how not in (How.INSPECT, How.TRUTH, How.COMPARE)
    ]
    return facts.is_entry(scope_of(write)) and any(
        _carries_over(facts, attribute, read) for read in earlier
    )


def _is_read_by_caller(facts: Facts, attribute: Attribute) -> bool:
    """Only code off the replica reads it: a getter, a loss, or the checkpoint."""
    if _is_saved(facts, attribute):
        return True
    accesses = [a for a in facts.accesses(attribute, Search.PROJECT) if a.is_read and a.receiver]
    own = [a.node for a in accesses if a.receiver and self_class(a.receiver)]
    if not any(map(facts.runs, own)) and any(_serves_the_caller(facts, read) for read in own):
        return True
    others = [
        a.node
        for a in accesses
        if a.receiver
        and a.node not in own
        and (
            any(is_instance(facts, v, attribute.cls) for v in facts.values(a.receiver))
            or (not own and scope_of(a.node).module.file.has_word(attribute.cls.name))
        )
    ]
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
    is_framed = any(not base.startswith("torch.") and "Module" not in base for base in bases)
    return not (is_framed and function.inputs)


RULE = Rule(__name__, __doc__, check, rewrites=False)
