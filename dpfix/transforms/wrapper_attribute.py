"""The model's own attribute or method, read from its wrapper or set on it.

`nn.DataParallel` keeps the model in `.module` and forwards nothing but the call. A read raises
`AttributeError`. An assignment stays on the wrapper, where the model never sees it.

Before:

```python
def head_of(model):
    model = nn.DataParallel(model)
    return model.head
```

After:

```python
def head_of(model):
    model = nn.DataParallel(model)
    return model.module.head
```

Where the model is wrapped only sometimes, dpfix writes `getattr(model, "module", model)`, or the
helper `_unwrapped(model)` if the bare model may have a `module` of its own. A method that is called
in this way runs on one GPU. A value that was set on the wrapper now takes effect, on any device.

It declines what leads to state that `forward` sets, which is only set on replicas and so would be
stale; a layer that is assigned to the wrapper, whose checkpoint keys would change; and a value for
a property, buffer or parameter. Not reported: code that tells the wrapper from the model, and a
subclass of the wrapper that forwards attributes.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import library, wrappers
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.members import attribute_values
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Search, has
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class
from dpfix.findings import Fix
from dpfix.transforms.form import Decline, Form, brief, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import stale_state, wrapping

_NEEDS_A_MODULE = (How.CALL, How.METHOD, How.VISIT, How.SET_MODE, How.ESCAPE)


class Members(NamedTuple):
    nodes: list[ast.Attribute]
    """Those of one name that stand or fall together."""
    classes: list[Class]
    """What the wrapped model may be."""


def check(facts: Facts) -> Iterator[Hazard]:
    wide, by_name = facts.project_wide, defaultdict[str, dict[ast.Attribute, list[Class]]](dict)
    members = [(w, m) for w, use in wide.wrapper_uses() if (m := syntax.attribute_on(use.node))]
    working = {member for wrapper, member in members if not _is_the_models(facts, wrapper, member)}
    for wrapper, member in members:
        if member not in working and not wrappers.is_given_by_name(wide, wrapper, member.attr):
            by_name[member.attr].setdefault(member, []).extend(wide.wrapped_classes(wrapper))
    for seen in wrapping.seen_here(facts, RULE.name):
        for member in facts.module.attributes(seen.variable):
            if seen.site and syntax.covers(member, seen.site.line) and syntax.is_load(member):
                by_name[member.attr].setdefault(member, [])
    for found in by_name.values():
        classes = [cls for each in found.values() for cls in each]
        stores = [n for n in found if syntax.is_store(n) and not syntax.is_augmented(n)]
        if not stores:
            yield from (_hazard(facts, Members([n], found[n])) for n in found if facts.is_here(n))
        elif any(_is_missed(wide, store, classes) for store in filter(facts.is_here, stores)):
            # What is set on the wrapper can be read back from it, so those reads change too.
            yield _hazard(facts, Members(list(found), classes))


def _is_the_models(facts: Facts, wrapper: wrappers.Wrapper, member: ast.Attribute) -> bool:
    name = member.attr
    if name in library.WRAPPER_ATTRIBUTES or name.startswith("__"):
        return False
    forwards = "__getattr__" if syntax.is_load(member) else "__setattr__"
    is_own = wrappers.defines(facts, wrapper, name) or wrappers.overrides(facts, wrapper, forwards)
    expected = syntax.caught(member, may_raise=True)
    return not is_own and not any(error.endswith("AttributeError") for error in expected)


def _is_missed(facts: Facts, store: ast.Attribute, classes: list[Class]) -> bool:
    """Whether the model reads the name. `model.f = model.module.f` is meant for the wrapper."""
    if any(wrappers.is_inside_of(n, store.value) for n in syntax.walk(syntax.statement_of(store))):
        return False
    found = (a for cls in classes for a in facts.accesses(Attribute(cls, store.attr), Search.NEAR))
    return any(access.own_class and access.is_read for access in found)


def _hazard(facts: Facts, members: Members) -> Hazard:
    here = list(filter(facts.is_here, members.nodes))
    sites = list(filter(syntax.is_store, here)) or here
    first, shown = sites[0], brief(sites[0].value)
    message = f"which has no `{first.attr}`"
    if syntax.is_store(first):
        message = f"so the model never sees this `{first.attr}`"
    advice = f"write `{shown}.module.{first.attr}` where it is wrapped"
    if any(stale_state.writes_behind(facts, *members)):
        advice = f"return `{first.attr}` from `forward`"
    return Hazard(sites, f"`{shown}` may be a `DataParallel`, {message}", advice, [FORM], members)


def _check_can_be_set(facts: Facts, store: ast.Attribute, classes: list[Class]) -> None:
    """The wrapper takes any value under any name, and the model does not."""
    attributes, given = [Attribute(cls, store.attr) for cls in classes], facts.origins(store)
    reads = (read for each in attributes for read in facts.reads(each, Search.NEAR))
    is_run = any(use.how in _NEEDS_A_MODULE for read in reads for use in facts.follow(read))
    may_be_layer = any(v.is_layer or (v.kind is Kind.UNKNOWN and is_run) for v in given)
    require(not may_be_layer, f"{where(store)} registers a layer, whose keys would change")
    for attribute in attributes:
        held = attribute_values(facts, attribute)
        is_foreign = facts.classes.outside_bases(attribute.cls) != ("torch.nn.Module",)
        is_special = has(held, Kind.MODULE, Kind.PARAMETER, Kind.BUFFER) or (
            is_foreign and not held
        )
        is_plain = not (is_special or facts.is_managed(attribute))
        require(is_plain, f"`{attribute}` may be no plain attribute, and refuse this value")


def _unwrap(facts: Facts, members: Members) -> Fix:
    reads = list(filter(syntax.is_load, members.nodes))
    for write in stale_state.writes_behind(facts, reads, members.classes):
        raise Decline(f"{where(write)} sets it on a replica, so the model's would be stale")
    for read in reads:
        # A handler around a whole loop is there for any crash, and not for this one.
        is_passed_over = all("Exception" not in syntax.caught(loop) for loop in syntax.loops(read))
        is_passed_over = is_passed_over and "Exception" in syntax.caught(read)
        require(not is_passed_over, f"the error at {where(read)} is caught, so may be expected")
    wrapping.check_is_only_the_models(facts, members.nodes, members.classes)
    for store in filter(syntax.is_store, members.nodes):
        _check_can_be_set(facts, store, members.classes)
    edits = [edit for node in members.nodes for edit in wrapping.unwrapped(facts, node.value)]
    return Fix(f"take `{members.nodes[0].attr}` from the model inside the wrapper", tuple(edits))


FORM = Form("unwrapping it", _unwrap)
RULE = Rule(__name__, __doc__, check, is_about_the_script=True)
