"""The wrapper's `state_dict()` is loaded into a bare model, or the reverse.

The wrapper's keys start with `module.`. A strict load fails, and any other silently loads nothing.

Before:

```python
def copy():
    model = nn.DataParallel(nn.Linear(4, 4))
    nn.Linear(4, 4).load_state_dict(model.state_dict())
```

After, with `--unsafe-fixes`:

```python
def copy():
    model = nn.DataParallel(nn.Linear(4, 4))
    nn.Linear(4, 4).load_state_dict(model.module.state_dict())
```

The fix is unsafe: new checkpoints lose the prefix, or those that have it no longer load.

Both ends must be in sight. Either the state goes straight from one to the other, or it is saved and
loaded under the same keys, for the same class, and nothing saves it in the form that is needed.
It declines to change what is saved if other code needs the prefix.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dpfix.analysis.model import checkpoints
from dpfix.analysis.model.checkpoints import End
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.project import syntax
from dpfix.findings import Fix
from dpfix.transforms.form import Form, brief, require, where
from dpfix.transforms.rule import Hazard, Rule
from dpfix.transforms.shared import wrapping


class Mismatch(NamedTuple):
    wrapped: End
    others: list[End]
    """The loads of what that end saves."""


def check(facts: Facts) -> Iterator[Hazard]:
    found: dict[End, Hazard] = {}
    pairs = checkpoints.pairs(facts.project_wide)
    for save, load in pairs:
        sources = [each for each, other in pairs if other == load]
        if any(each.is_wrapped in (None, load.is_wrapped) for each in sources):
            continue
        wrapped, bare = (save, load) if save.is_wrapped else (load, save)
        if load.is_wrapped is not None and facts.is_here(wrapped.call):
            effect = "does not take" if save.is_wrapped else "does not save"
            found[wrapped] = Hazard(
                [wrapped.call],
                f"`{brief(wrapped.model)}` may be a `DataParallel`, whose keys start with "
                f"`module.`, and the bare model at {where(bare.call)} {effect} such keys",
                f"write `{brief(wrapped.model)}.module.{syntax.last_name(wrapped.call)}(...)` "
                "where it is wrapped",
                [SAVE_BARE if save.is_wrapped else LOAD_BARE],
                Mismatch(wrapped, [other for each, other in pairs if each == wrapped]),
            )
    yield from found.values()


def _unwrap(facts: Facts, mismatch: Mismatch) -> Fix:
    for load in mismatch.others:
        require(load.is_wrapped is False, f"{where(load.call)} may need the prefix")
    edits = wrapping.unwrapped(facts, mismatch.wrapped.model)
    return Fix("use the keys of the model inside the wrapper", tuple(edits))


SAVE_BARE = Form("bare keys", _unwrap, changes="new checkpoints lose the `module.` prefix")
LOAD_BARE = Form(
    "bare keys", _unwrap, changes="checkpoints with the `module.` prefix no longer load"
)
RULE = Rule(__name__, __doc__, check, rewrites=False, has_unsafe_fix=True, is_about_the_script=True)
