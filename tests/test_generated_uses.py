"""Each hazard with each kind of use: whatever dpfix does, the program gives what it gave before.

A use is code that reaches the attribute by some route, and then tells what it found.
"""

import itertools
import random

import pytest
from contract import assert_passes, check_one_device
from projects import fix_file

# The constructor's statement, a step of forward, and another value of the same sort.
HAZARDS = {
    "list": ("[nn.Linear(4, 4), nn.Linear(4, 4)]", "self.it[1](self.it[0](x))", "[torch.relu] * 2"),
    "tuple": ("(nn.Linear(4, 4), nn.Linear(4, 4))", "sum(f(x) for f in self.it)", "(torch.relu,)"),
    "dict": (
        '{"b": nn.Linear(4, 4), "a": nn.Linear(4, 4)}',
        'self.it["a"](x)',
        '{"a": torch.relu}',
    ),
    "parameters": ("[nn.Parameter(torch.rand(4)) for _ in range(2)]", "x * self.it[1]", "[2, 3]"),
    "aliases": ("[self.fc, self.fc]", "self.it[0](x)", "[torch.relu]"),
    "method": ("self.project", "self.it(x)", "nn.Tanh()"),
    "choice": ("self.project if gain else self.halve", "self.it(x)", "torch.tanh"),
    "lambda": ("lambda h: self.fc(h) * gain", "self.it(x)", "nn.Tanh()"),
    "tensor": ("torch.linspace(0, 1, 4)", "x - self.it", "0.5"),
    "moved parameter": (
        "nn.Parameter(torch.rand(4).double()).float()",
        "x * self.it",
        "torch.ones(4)",
    ),
    "device": (
        '"cuda:0" if torch.cuda.is_available() else "cpu"',
        "x + torch.ones(4, device=self.it)",
        '"cpu"',
    ),
}

# The body of a function of `m` that gives the attribute's value, and any method that it needs.
ROUTES = {
    "direct": ("return m.it", ""),
    "aliased": ("a = b = m.it\nc = a if b is not None else None\nreturn c", ""),
    "returned": ("return m.get()", "def get(self):\n    return self.it"),
    "property": ("return m.shown", "@property\ndef shown(self):\n    return self.it"),
    "yielded": ("return next(m.each())", "def each(self):\n    yield self.it"),
    "matched": ("match m:\n    case nn.Module(it=found):\n        return found", ""),
    "stored": (
        "m.note()\nreturn m.notes['it']",
        "def note(self):\n    self.notes = dict(it=self.it)",
    ),
    "appended": ("box = []\nbox.append(m.it)\nreturn box.pop()", ""),
    "passed on": ("return (lambda *args, **kwargs: kwargs['k'])(k=m.it)", ""),
    "captured": ("def later():\n    return m.it\nreturn later()", ""),
    "getattr": ("return getattr(m, 'it')", ""),
    "computed name": ("return getattr(m, 'i' + chr(116))", ""),
    "attrgetter": ("return operator.attrgetter('it')(m)", ""),
    "vars": ("return vars(m)['it']", ""),
    "all attributes": ("return [v for k, v in m.__dict__.items() if k[:2] == 'i' + 't'][0]", ""),
}

# What a caller then does with the value `v`.
OPERATIONS = [
    "type(v).__name__",
    "isinstance(v, (list, tuple, dict))",
    "callable(v)",
    "v == v[:]",
    "v == m.project",
    "v.__name__",
    "len([None] + v)",
    "len(v * 2)",
    "v.index(v[1])",
    "len(v.copy())",
    "v.pop() is None",
    "v.append(torch.relu)",
    "v.insert(-1, v[0])",
    "list(reversed(v)) == list(v)",
    "v.get('c')",
    "kind_of(v)",
    "v.mul_(2).sum().item()",
    "v.is_leaf",
    "str(v).split()[0][:2]",
]

MODEL = """\
import operator

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, gain=2):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.it = {value}

    def project(self, h):
        return self.fc(h)

    def halve(self, h):
        return self.fc(h) / 2

    def forward(self, x):
        return self.fc({step})
{own_method}

def build():
    import user
    return user.Model()


def inputs():
    return (torch.randn(4, 4),)


def check(model):
    import user
    return user.observe(model)
"""
USER = """\
import operator

import torch
from torch import nn

from before import Net


class Model(Net):
    pass
{subclass_method}

def kind_of(value):
    match value:
        case [*_]:
            return "sequence"
        case {{}}:
            return "mapping"
    return "other"


def reach(m):
{route}


def observe(m):
    try:
        v = reach(m)
        {action}
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        return "failed"
    return result, m(torch.ones(2, 4)).tolist()
"""


def indented(code):
    return "".join(f"\n    {line}" for line in code.splitlines())


def cases():
    """Each hazard with every route and with every operation, and a seeded choice of the other."""
    rng = random.Random(0)
    for hazard in HAZARDS:
        pairs = [(route, rng.choice(OPERATIONS)) for route in ROUTES]
        pairs += [(rng.choice(list(ROUTES)), operation) for operation in [*OPERATIONS, "replace"]]
        for (route, operation), in_subclass in zip(pairs, itertools.cycle([False, True])):
            yield hazard, route, operation, in_subclass


@pytest.mark.parametrize(("hazard", "route", "operation", "in_subclass"), list(cases()))
def test_use_gives_the_same_after_the_rewrite(hazard, route, operation, in_subclass, tmp_path):
    (value, step, other), (body, method) = HAZARDS[hazard], ROUTES[route]
    methods = ["", "\n" + indented(method)]
    action = (
        f"result = m.it = {other}; result = None"
        if operation == "replace"
        else f"result = {operation}"
    )
    before, after = tmp_path / "before.py", tmp_path / "after.py"
    source = MODEL.format(value=value, step=step, own_method=methods[not in_subclass])
    before.write_text(source)
    user = USER.format(subclass_method=methods[in_subclass], route=indented(body), action=action)
    (tmp_path / "user.py").write_text(user)

    findings, text = fix_file(tmp_path)
    assert findings, "the hazard must at least be found"
    if text != source:
        adds_keys = "ADDS_KEYS = True\n" * any(f.fix and f.fix.adds_keys for f in findings)
        before.write_text(source + adds_keys)
        after.write_text(text)
        check_one_device(before, after, script=False, compiled=False, only=["train mode"])
        assert_passes(after)
