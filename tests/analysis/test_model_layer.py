"""Values, accesses, uses and devices: what the rules ask."""

import ast
from textwrap import indent

import pytest
from examined import HEADER, examine, node, scope
from projects import fix_file

from dpfix.analysis.model.anchors import WEIGHTS
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Place, Search
from dpfix.transforms import driver

NET = """\
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.mean = torch.ones(4)
        self.register_buffer("std", torch.ones(4))
        self.layers = [nn.ReLU()]

    def forward(self, x, flag):
{}
"""


LISTED = NET.replace("ReLU()", "PReLU(), nn.PReLU()").format("        return self.layers[0](x)")


def net(tmp_path, body, **others):
    return examine(tmp_path, NET.format(indent(body, " " * 8)), **others)


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("self.fc", {Kind.MODULE}),
        ("self.fc.weight", {Kind.PARAMETER}),
        ("self.std", {Kind.BUFFER}),
        ("self.layers[0]", {Kind.MODULE}),
        ("dict(a=self.mean, b=self.fc)['a']", {Kind.TENSOR}),
        ("next(zip(self.layers, range(3)))[1]", {Kind.CONSTANT}),
        ("torch.meshgrid(self.mean, self.mean)", {Kind.TUPLE}),
        ("self.forward if flag else None", {Kind.METHOD, Kind.CONSTANT}),
        ("flag.anything()", {Kind.UNKNOWN}),
    ],
)
def test_values(tmp_path, code, kinds):
    facts = net(tmp_path, f"return {code}")
    assert {value.kind for value in facts.certain.values(node(facts, code))} == kinds


@pytest.mark.parametrize(
    ("code", "how"),
    [
        ("model.layers", None),
        ("getattr(model, 'layers')", None),
        ("getattr(model, 'lay' + name)", None),
        ("model.layers = 1", How.ASSIGN),
        ("setattr(model, 'layers', 1)", How.ASSIGN),
        ("model.add_module('layers', name)", How.REGISTER),
        ("del model.layers", How.DELETE),
        ("hasattr(model, 'layers')", How.EXISTS),
        ("vars(model)", How.ESCAPE),
        ("model.__dict__['layers']", How.ESCAPE),
        ("print model.layers", How.ESCAPE),
    ],
)
def test_every_spelling_of_an_access_is_found(tmp_path, code, how):
    facts = net(tmp_path, "return x", train=f"def change(model, name):\n    {code}\n")
    found = facts.certain.accesses(Attribute(scope(facts, "Net"), "layers"), Search.PROJECT)
    assert [access.how for access in found] == [How.ASSIGN, how]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("alias = VALUE\nalias.pop()", {How.MUTATE}),
        ("for each in {'a': [VALUE]}['a']:\n    len(each)", {How.INSPECT}),
        ("def same(a):\n    return a\nsame(VALUE)[0]", {How.INDEX}),
        ("def each(*all):\n    yield from all\n[a == 1 for a in each(VALUE)]", {How.COMPARE}),
        ("first, second = VALUE, x\nfirst()\nsecond[0]", {How.CALL}),
        ("flag(VALUE)", {How.ESCAPE}),
        ("match VALUE:\n    case [_]:\n        pass", {How.ESCAPE}),
        ("with VALUE:\n    pass", {How.ESCAPE}),
        ("return VALUE", {How.RETURN}),
    ],
)
def test_uses_are_followed_and_anything_else_escapes(tmp_path, body, expected):
    facts = net(tmp_path, body.replace("VALUE", "self.layers"))
    assert {use.how for use in facts.certain.follow(node(facts, "self.layers"))} == expected


@pytest.mark.parametrize(
    ("code", "may", "must"),
    [
        ("self.fc(x)", Place.REPLICA, Place.REPLICA),
        ("self.std * 2", Place.REPLICA, Place.REPLICA),
        ("self.mean.to(self.std.device)", Place.REPLICA, Place.REPLICA),
        ("self.mean * 2", Place.HOST, Place.FIXED),
        ("flag(self.fc(x))", Place.REPLICA, Place.UNKNOWN),
    ],
)
def test_may_and_must_are_different_answers(tmp_path, code, may, must):
    facts = net(tmp_path, f"return {code}")
    assert facts.places(node(facts, code)) == (may,)
    assert facts.certain.device_of(node(facts, code)).place is must


@pytest.mark.parametrize(
    ("body", "is_beside"),
    [
        ("self.fc(x)", True),
        ("if flag:\n    self.fc(x)", False),
        ("if flag:\n    return\nself.fc(x)", False),
        ("self.fc(x.cuda())", False),
    ],
)
def test_an_input_is_beside_the_weights_if_it_always_reaches_them(tmp_path, body, is_beside):
    facts = net(tmp_path, body)
    assert (facts.certain.device_of(scope(facts, "forward").inputs[0]) == WEIGHTS) is is_beside


def test_no_answer_depends_on_the_order_of_the_questions(tmp_path):
    body = "a, b = [self.fc], [self.mean]\nwhile flag:\n    a, b = b + a, a\n    b.append(x)"

    def answers(order):
        facts = net(tmp_path, body)
        list(facts.module.walk())
        names = [n for n in ast.walk(scope(facts, "forward").node) if isinstance(n, ast.Name)]
        return {(n.lineno, n.col_offset): {v.kind for v in facts.inside(n)} for n in names[::order]}

    assert answers(1) == answers(-1)


def test_a_form_that_takes_too_many_steps_is_ruled_out(tmp_path, monkeypatch):
    (tmp_path / "before.py").write_text(HEADER + LISTED, encoding="utf-8")
    assert fix_file(tmp_path)[0][0].fixable
    monkeypatch.setattr(driver, "MOST_STEPS", 3)
    assert fix_file(tmp_path)[0][0].reason == "too much code may use it for dpfix to check"
