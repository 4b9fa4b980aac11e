import json
import textwrap

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from workspace import LOOKUP, LOOKUP_FIXED, METHOD

from dpfix.sources.notebook import Notebook

IMPORTS, MODEL = LOOKUP.rstrip().split("\n\n\n")
MAGICS = """\
%matplotlib inline
!echo it's (not python \\
    && echo more
pip install torch
files = !ls
nn.Module?
if files:
    %time len(files)
rest = (7
    % 3)"""


def notebook(*sources):
    output = new_output("stream", name="stdout", text="é\n")
    cells = [new_code_cell(source, outputs=[output], execution_count=1) for source in sources]
    return nbformat.writes(new_notebook(cells=[new_markdown_cell("# Título"), *cells])) + "\n"


def sources(text):
    loaded = nbformat.reads(text, as_version=4)
    nbformat.validate(loaded)
    return [cell.source for cell in loaded.cells[1:]]


def test_cells_are_analysed_together_and_only_the_changed_source_changes(ws):
    before = notebook(IMPORTS, MAGICS, "%%bash\nfor f in *; do echo $f; done", "", MODEL)
    ws.write({"train.ipynb": before})
    (finding,) = ws.findings(".")
    assert (finding["cell"], finding["line"], finding["column"]) == (6, 8, 45)
    assert ws.run("check", ".").out.startswith("train.ipynb:cell 6:8:45: parameter-lookup")
    assert "::Cell 6, line 8: " in ws.run("check", ".", "--output-format=github").out
    ws.git("apply", stdin=ws.run("apply", "--diff", ".", status=1).stdout)
    assert ws.read("train.ipynb") == before.replace("next(self.parameters())", "x")


def test_magics_in_a_changed_cell_are_kept(ws):
    def around(code):
        return f"%%time\n{code}\n{MAGICS}"

    ws.write({"train.ipynb": notebook(around(LOOKUP))})
    ws.run("apply", ".", status=0)
    assert sources(ws.read("train.ipynb")) == [around(LOOKUP_FIXED)]


def test_extension_in_capitals(ws):
    ws.write({"TRAIN.IPYNB": notebook(LOOKUP)})
    assert ws.reported(".") == ["TRAIN.IPYNB"]


def test_top_level_await_is_allowed(ws):
    ws.write({"train.ipynb": notebook("await start()", LOOKUP)})
    ws.run("apply", ".", status=0)
    assert sources(ws.read("train.ipynb")) == ["await start()", LOOKUP_FIXED]


def test_helper_goes_in_the_cell_that_needs_it(ws):
    model = MODEL.replace("torch.arange(3, device=next(self.parameters()).device)", "self.cost()")
    model += "\n\n    def cost(self):\n        return sum(p.sum() for p in self.parameters())"
    ws.write({"train.ipynb": notebook(IMPORTS, "size = 3\n# The end of this cell.", model)})
    ws.run("apply", ".", status=0)
    _, middle, last = sources(ws.read("train.ipynb"))
    assert middle == "size = 3\n# The end of this cell."
    assert last.startswith("def ") and "self.parameters()" not in last


@pytest.mark.parametrize(
    ("cell", "skipped"),
    [
        ("%time 1\nx = = 1", {2: 2}),
        ("for x in y:", {2: 1}),
        ("f(1,", {2: 1}),
        (" !nvidia-smi", {}),
        ("x = 1\n !nvidia-smi\nif x:\n    !ls", {}),
        ("\n  x = 1\n  !ls\n  if x:\n      y = 2", {}),
        ("%%time\n  x = 1", {}),
        ("!ls\ny = x.cuda(async=True)", {}),
    ],
)
def test_one_odd_cell_does_not_lose_the_notebook(ws, cell, skipped):
    before = notebook(cell, LOOKUP)
    ws.write({"train.ipynb": before})
    ws.run("apply", ".", status=0)
    assert sources(ws.read("train.ipynb")) == [cell, LOOKUP_FIXED]
    assert {n: error.lineno for n, error in Notebook(before.encode()).skipped.items()} == skipped


def test_an_indented_cell_is_rewritten_with_its_margin(ws):
    source = METHOD + "\n\nSwitch().cuda(async=True)\n"
    ws.write({"a/train.ipynb": notebook(textwrap.indent(source, "  ")), "b/train.py": source})
    ws.run("apply", ".", status=0)
    assert ws.read("b/train.py") != source
    assert sources(ws.read("a/train.ipynb")) == [textwrap.indent(ws.read("b/train.py"), "  ")]


def test_what_a_skipped_cell_mentions_rules_out_a_natural_rewrite(ws):
    ws.write({"a/n.ipynb": notebook("f(net,", METHOD), "b/n.ipynb": notebook("f(net.op,", METHOD)})
    for folder in "ab":
        ws.run("apply", ".", cwd=folder)
    natural, (unfinished, careful) = sources(ws.read("a/n.ipynb"))[1], sources(ws.read("b/n.ipynb"))
    assert "self.op = " not in natural and "self.op = " in careful
    assert unfinished == "f(net.op,"


def as_one_string(text):
    loaded = json.loads(text)
    for cell in loaded["cells"]:
        cell["source"] = "".join(cell["source"])
    return json.dumps(loaded, indent=2)


@pytest.mark.parametrize(
    "save",
    [
        as_one_string,
        lambda text: json.dumps(json.loads(text), separators=(",", ":")),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    ],
    ids=["string", "compact", "windows"],
)
def test_layout_is_kept_when_lines_are_inserted(ws, save):
    source = "# é\n" + METHOD
    before = notebook(source)
    ws.write({"a/train.ipynb": save(before), "b/train.py": source})
    ws.run("apply", ".", status=0)
    expected = nbformat.reads(before, as_version=4)
    expected.cells[1].source = ws.read("b/train.py")
    assert ws.read("a/train.ipynb") == save(nbformat.writes(expected) + "\n") != save(before)


def test_faults_and_other_languages(ws):
    other = json.loads(notebook("x <- c(1, 2) %>% sum()$"))
    other["metadata"]["kernelspec"] = {"language": "R"}
    python_2 = json.loads(notebook(LOOKUP, "print 'done'"))
    python_2["metadata"]["language_info"] = {"name": "python", "version": "2.7.12"}
    ws.write(
        {
            "cut.ipynb": notebook(LOOKUP)[:200],
            "old.ipynb": '{"worksheets": []}',
            "two.ipynb": json.dumps(python_2),
            "r.ipynb": json.dumps(other),
        }
    )
    before = ws.snapshot()
    error = ws.run("apply", ".", status=2).err
    assert "cut.ipynb: is not a valid notebook" in error
    assert "old.ipynb: is not a notebook in format 4" in error
    assert "two.ipynb: is a Python 2 notebook" in error
    assert "r.ipynb" not in error
    assert ws.snapshot() == before


@pytest.mark.parametrize("command", ["check", "apply"])
def test_a_skipped_cell_is_named(ws, command):
    ws.write({"train.ipynb": notebook(LOOKUP, "x = 1\nf(x,")})
    assert "train.ipynb:cell 3:2: '(' was never closed" in ws.run(command, ".").err
