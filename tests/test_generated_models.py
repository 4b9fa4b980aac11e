"""Models that combine hazards with spellings keep the contract. The seeds are fixed."""

import random
import re

import pytest
from contract import check_contract

from dpfix.api import fix_source

IMPORTS = {
    "nn.": "import torch\nfrom torch import nn",
    "torch.nn.": "import torch",
    "tnn.": "import torch\nimport torch.nn as tnn",
    "": "import torch\nfrom torch.nn import Linear, Module, Parameter",
}

# Each hazard: constructor statements, a step of forward, and whether the fix adds keys.
# N is a number that keeps names apart, and «» marks a value that may be put in parentheses.
HAZARDS = [
    (["self.xsN = «[nn.Linear(4, 4) for _ in range(2)]»"], "self.xsN[1](self.xsN[0](x))", True),
    (["self.xsN = «[]»", "self.xsN.append(nn.Linear(4, 4))"], "sum(f(x) for f in self.xsN)", True),
    (['self.dN = «{"a": nn.Linear(4, 4), "b": nn.Linear(4, 4)}»'], 'self.dN["b"](x)', True),
    (["self.psN = «[nn.Parameter(torch.rand(4)) for _ in range(2)]»"], "x * self.psN[1]", True),
    (["self.pN = «nn.Parameter(torch.rand(4).double()).float()»"], "x * self.pN", True),
    (["self.aN = nn.Linear(4, 4)", "self.lN = «[self.aN, self.fc]»"], "self.lN[0](x)", False),
    (["self.aN = nn.Linear(4, 4)", "self.lN = «{1: self.aN}»"], "self.lN[1](x)", False),
    (["self.opN = «self.project»"], "self.opN(x)", False),
    (["self.opN = None", "self.opN = «self.project if gain else None»"], "self.opN(x)", False),
    (["self.opN = «lambda h: self.fc(h) * gain»"], "self.opN(x)", False),
    (["fcN = self.fc", "self.opN = «lambda h: fcN(h)»"], "self.opN(x)", False),
    (['self.opsN = «{"p": self.project}»'], 'self.opsN["p"](x)', False),
    (["self.tN = «torch.linspace(0, 1, 4)»"], "x - self.tN", False),
    ([], "x + torch.ones(4, device=«next(self.parameters())».device)", False),
    ([], "x.to(next(«self.parameters()»).dtype)", False),
    ([], "x + sum(p.sum() for p in self.fc.parameters())", False),
]


def spell(rng, code, number):
    brackets = rng.choice([r"\1", r"\1", r"(\1)", "(\n\t\t\t\\1\n\t\t)"])
    return re.sub("«(.*)»", brackets, re.sub(r"N\b", str(number), code))


def lay_out(rng, statements):
    style = rng.choice(["lines", "comments", "semicolons", "branch", "one-line branch"])
    if style == "semicolons":
        return ["; ".join(statements)]
    if style == "one-line branch":
        return ["if gain: " + "; ".join(statements)]
    if style == "branch":
        return ["if gain:", *(f"\t{statement}" for statement in statements)]
    return [statement + "  # é, kept" * (style == "comments") for statement in statements]


def generate(rng):
    hazards = rng.sample(HAZARDS, rng.randint(1, 4))
    init, forward = [], []
    for number, (statements, step, _) in enumerate(hazards):
        if statements:
            init += lay_out(rng, [spell(rng, statement, number) for statement in statements])
        forward.append(f"x = {spell(rng, step, number)}")
    project = "\n\tdef project(self, h):\n\t\treturn self.fc(h)\n"
    run = "\n\t\t".join(["\n\tdef forward(self, x):", *forward, "return self.fc(x)\n"])
    start = ["super().__init__()", "self.fc = nn.Linear(4, 4)"]
    constructor = "\n\t\t".join(["\tdef __init__(self, gain=2):", *start, *init]) + "\n"
    classes = rng.choice(
        [
            f"class Net(nn.Module):\n{constructor}{project}{run}",
            f"class Base(nn.Module):\n{constructor}{project}\n\nclass Net(Base):{run}",
            f"class Base(nn.Module):{run}{project}\n\nclass Net(Base):\n{constructor}",
            f"class Runs:{run}\n\nclass Net(Runs, nn.Module):\n{constructor}{project}",
        ]
    )
    prefix = rng.choice(list(IMPORTS))
    source = f"{IMPORTS[prefix]}\n\n\n{classes.replace('nn.', prefix)}\n\n"
    source += "def build():\n\treturn Net()\n\n\ndef inputs():\n\treturn (torch.randn(4, 4),)\n"
    source += "ADDS_KEYS = True\n" * any(adds_keys for _, _, adds_keys in hazards)
    return source.replace("\t", rng.choice(["    ", "  ", "\t"])).replace('"', rng.choice("'\""))


@pytest.mark.parametrize("seed", range(60))
def test_generated_model_keeps_the_contract(seed, tmp_path):
    source = generate(random.Random(seed))
    result = fix_source(source)
    assert [finding for finding in result.findings if not finding.fixable] == [], source
    assert fix_source(result.source).findings == ()
    assert result.source.count("# é, kept") == source.count("# é, kept")
    before, after = tmp_path / "before.py", tmp_path / "after.py"
    before.write_text(source, encoding="utf-8")
    after.write_text(result.source, encoding="utf-8")
    check_contract(before, after, script=False, compiled=False)
