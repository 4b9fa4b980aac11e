"""Variables, names, classes and searches: what any analysis of Python knows."""

import ast
from textwrap import indent

import pytest
from examined import examine, node, scope

from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.files import File
from dpfix.analysis.project.scopes import Module


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = 1\na = 2", [2]),
        ("a = 1\nif c:\n    a = 2", [1, 2]),
        ("a = 1\nif c:\n    a = 2\nelse:\n    a = 3", [2, 3]),
        ("a = 1\nif c:\n    a = 2\n    return", [1]),
        ("a = 1\nfor _ in c:\n    a = 2\n    break", [1, 2]),
        ("try:\n    a = 1\n    a = 2\nexcept c:\n    pass", [1, 2]),
        ("a = 1\ntry:\n    c()\nfinally:\n    a = 2", [2]),
        ("a = 1\n[a for a in c]", [1]),
        ("a = 1\nc and (a := 2)", [1, 2]),
        ("a = 1\ndef g():\n    nonlocal a\n    a = 2", [1, 2]),
    ],
)
def test_reaching_stores(tmp_path, body, expected):
    facts = examine(tmp_path, f"def f(c):\n{indent(body, '    ')}\n    return a\n")
    stores = variables.definitions(node(facts, "a"))
    assert sorted(syntax.value_of(store).value for store in stores) == expected


@pytest.mark.parametrize(
    "imports",
    [
        "from lib.layers import Layer",
        "from lib import Layer",
        "from lib import *",
        "import lib.layers as m\nLayer = m.Layer",
        "from torch.nn.modules.linear import Linear as Layer",
        "from torch.nn import *\nLayer = Linear",
    ],
)
def test_a_name_is_followed_to_its_library(tmp_path, imports):
    files = {
        "lib__INIT": "from .layers import *",
        "lib__layers": "from torch.nn import Linear as Layer",
    }
    facts = examine(tmp_path, f"{imports}\nLayer\n", **files)
    assert facts.names.dotted(node(facts, "Layer")) == "torch.nn.Linear"


@pytest.mark.parametrize(
    "header",
    [
        "from model import Net\nclass Sub(Net)",
        "from model import Net as Base\nclass Sub(Base)",
        "import model\nBase = model.Net\nclass  Sub (\n    object,\n    Base\n)",
        "from model import *\nclass Sub(Net if True else object)",
    ],
)
def test_a_subclass_is_found_however_it_is_written(tmp_path, header):
    unrelated = "class Net: pass\nclass Other(Net): pass"
    facts = examine(tmp_path, "class Net(nn.Module): pass", sub=f"{header}: pass", other=unrelated)
    assert [each.name for each in facts.classes.subclasses(scope(facts, "Net"))] == ["Sub"]


def test_what_a_search_cannot_read_is_in_its_answer(tmp_path, monkeypatch):
    facts = examine(tmp_path, "fine = broken = 1", old="print broken", other="fine", third="fine")
    assert [each.why for each in search.unseen(facts.names, "broken", facts.module)] == [
        "old.py mentions it, but cannot be read"
    ]
    assert not list(search.unseen(facts.names, "fine", facts.module))
    monkeypatch.setattr(search, "MOST_FILES", 2)
    (marker,) = search.unseen(facts.names, "fine", facts.module)
    assert marker.why.startswith("more than 2 files mention `fine`")


@pytest.mark.parametrize(
    "text",
    [
        'def f():\n    s = """\ndef g(): pass\n"""\n    return s\ndef h(a=(\n1)): pass\n',
        "class A:\n    def f(s):\n        return [\n1,\n]\n# def g():\n        x = 1\n    y = 2\n",
        "if x:\n\tasync def f(): return 1 + \\\n2\n@d\ndef g(é='('): return é\n",
        "def f(): pass\n\f\ndef g(): pass",
    ],
)
def test_parsing_functions_on_demand_gives_the_same_tree(text):
    module = Module(File("model.py", text), is_lazy=True)
    list(module.walk())

    def places(tree):
        return [(ast.dump(n), syntax.start(n)) for n in ast.walk(tree) if hasattr(n, "lineno")]

    assert places(module.node) == places(ast.parse(text))
