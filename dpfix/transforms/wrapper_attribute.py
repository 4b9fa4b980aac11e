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
in this way runs on one GPU.

It declines an attribute that `forward` sets, which is only set on replicas and so would be stale,
and a layer that is assigned to the wrapper, whose checkpoint keys would change. Not reported: code
that tells the wrapper from the model, and a subclass of the wrapper that forwards attributes.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import library, wrappers
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, Search
from dpfix.analysis.project import syntax, variables
from dpfix.analysis.project.scopes import Class, own_name
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import wrapping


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
    return not is_own and not _is_expected_to_fail(member)


def _is_expected_to_fail(member: ast.Attribute) -> bool:
    tried = (outer for outer, arm in syntax.branches(member).items() if arm == "body")
    handlers = (handler for outer in tried for handler in getattr(outer, "handlers", []))
    return any("AttributeError" in ast.unparse(each.type) for each in handlers if each.type)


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
    if _set_by_forward(facts, members):
        advice = f"return `{first.attr}` from `forward`"
    return Hazard(sites, f"`{shown}` may be a `DataParallel`, {message}", advice, [FORM], members)


def _set_by_forward(facts: Facts, members: Members) -> list[ast.AST]:
    name = members.nodes[0].attr
    methods = filter(None, (facts.classes.method(cls, name) for cls in members.classes))
    # A method is as stale as what it reads before it has set that itself.
    reads = [n for method in methods for n in syntax.walk_body(method.node) if own_name(n)]
    stale = [n for n in reads if syntax.is_load(n) and None in variables.stores_seen_by(n)]
    names = dict.fromkeys([name, *map(syntax.last_name, stale)])
    attributes = (Attribute(cls, each) for cls in members.classes for each in names)
    writes = (write for each in attributes for write in facts.writes(each, Search.NEAR))
    return [w.node for w in writes if w.own_class and facts.runs_as_replica(w.node, Search.NEAR)]


def _unwrap(facts: Facts, members: Members) -> Fix:
    for write in _set_by_forward(facts, members) if any(map(syntax.is_load, members.nodes)) else ():
        require(not write, f"{where(write)} sets it on a replica, so the model's would be stale")
    wrapping.check_is_only_the_models(facts, members.nodes, members.classes)
    for store in filter(syntax.is_store, members.nodes):
        is_layer = any(value.is_layer for value in facts.origins(store))
        require(not is_layer, f"{where(store)} registers a layer, whose keys would change")
    edits = [edit for node in members.nodes for edit in wrapping.unwrapped(facts, node.value)]
    return Fix(f"take `{members.nodes[0].attr}` from the model inside the wrapper", tuple(edits))


FORM = Form("unwrapping it", _unwrap)
RULE = Rule(__name__, __doc__, check, is_about_the_script=True)
