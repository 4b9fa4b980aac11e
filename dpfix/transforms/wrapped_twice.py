"""A wrapper around a model that is wrapped already, or that has a wrapper inside it.

The inner wrapper of the second replica finds its weights on the second GPU, and raises an error.

Before:

```python
def prepare(model):
    return nn.DataParallel(nn.Sequential(nn.DataParallel(model), nn.Softmax(1)))
```

After, by hand:

```python
def prepare(model):
    return nn.DataParallel(nn.Sequential(model, nn.Softmax(1)))
```

Wrap only the outermost model. dpfix does not rewrite this, since each wrapper is a part of the
checkpoint's keys.
"""

import ast
from collections.abc import Iterator

from dpfix.analysis.model import library, wrappers
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import How, Kind, Use, has
from dpfix.analysis.model.wrappers import Wrapper
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import in_init, in_same_scope, own_name
from dpfix.transforms.form import where
from dpfix.transforms.rule import Hazard, Rule


def check(facts: Facts) -> Iterator[Hazard]:
    wide = facts.project_wide
    for outer in (each for each in wide.wrappers() if facts.is_here(each.call)):
        if inner := next(_inside(wide, outer), None):
            yield Hazard(
                [outer.call],
                f"this wraps a model in which {where(inner)} has put a `DataParallel` already",
                f"drop the wrapper at {where(inner)}, or give it its `.module` here",
                "each wrapper is a part of the checkpoint's keys",
            )


def _inside(facts: Facts, outer: Wrapper) -> Iterator[ast.AST]:
    for inner, use in facts.wrapper_uses():
        # Two methods that each wrap an attribute are most often two ways to use the object.
        is_certain = (
            not own_name(use.node) or in_same_scope(inner.call, use.node) or in_init(inner.call)
        )
        if use.node is outer.given and inner != outer and is_certain:
            yield inner.call
    # The parts of a model are many, so they are sought only if some module holds a wrapper.
    is_held = any(_is_child(facts, use) for inner, use in facts.wrapper_uses() if inner != outer)
    for part in facts.wrapped_parts(outer) if is_held else ():
        is_other = part.node is not outer.call and not syntax.exclude_each_other(
            part.node, outer.call
        )
        if wrappers.is_wrapper(facts, part) and is_other:
            yield part.node


def _is_child(facts: Facts, use: Use) -> bool:
    owner = syntax.receiver_of(use.at) if use.how is How.STORE else None
    is_added = use.how is How.REGISTER and not library.is_wrapper(use.name)
    return is_added or bool(owner and has(facts.values(owner), Kind.MODULE))


RULE = Rule(__name__, __doc__, check, rewrites=False, is_about_the_script=True)
