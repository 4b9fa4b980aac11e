"""Files as people save them get the same rewrite and keep their form."""

import codecs
import itertools
import stat

import pytest
from workspace import CONTAINER, LOOKUP, LOOKUP_FIXED, METHOD, Workspace, finish, without_colour


def declared(encoding, comment):
    return lambda text: f"# coding: {encoding}\n# {comment}\n{text}".encode(encoding)


COROUTINE = "async def f(x):\n    async with x:\n        await x.g(await (x))\n"
FORMS = {
    "plain.py": str.encode,
    "crlf.py": lambda text: text.replace("\n", "\r\n").encode(),
    "cr.py": lambda text: text.replace("\n", "\r").encode(),
    "crlf_class.py": lambda text: text.replace("\n", "\r\n").replace("\r\n", "\n", 2).encode(),
    "bom.py": lambda text: codecs.BOM_UTF8 + text.encode(),
    "latin1.py": declared("latin-1", "café"),
    "gbk.py": declared("gbk", "模型"),
    # Decoding and encoding again would change these two bytes.
    "cp932.py": lambda text: b"# coding: cp932\n# \x87\x90\n" + text.encode(),
    "undeclared_gbk.py": lambda text: f"# 模型\n{text}".encode("gbk"),
    "wrongly_declared.py": lambda text: f"# coding: utf-8 (é)\n{text}".encode("cp1252"),
    "changed_line.py": lambda text: text.replace(".device)", ".device)  # é ÿ").encode("cp1252"),
    "async_keyword.py": lambda text: text.replace("out +", "out.cpu(async=True) +").encode(),
    "async_name.py": lambda text: text.replace("out", "async").encode(),
    "await_name.py": lambda text: text.replace("out", "await").encode(),
    "both_asyncs.py": lambda text: f"{COROUTINE}f(async=True)\n{text}".encode(),
    "tabs.py": lambda text: text.replace("    ", "\t").encode(),
    "two_spaces.py": lambda text: text.replace("    ", "  ").encode(),
    "form_feed.py": lambda text: ("\f\n" + text.replace("\nclass", "\f\nclass")).encode(),
    "separators.py": lambda text: ("# \u2028 \x85 \x1c\n" + text).encode(),
    "open_end.py": lambda text: text.rstrip("\n").encode(),
    "crlf_open_end.py": lambda text: text.rstrip("\n").replace("\n", "\r\n").encode(),
    "模型 dir/réseau.py": lambda text: text.replace("out", "résultat_値").encode(),
    'odd "name"\t\\.py': str.encode,
}
SOURCE = METHOD + "\n\n" + LOOKUP


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The files after `apply`, and after `git apply` of the diff."""
    applied, patched = (Workspace(tmp_path_factory.mktemp("forms")) for _ in range(2))
    for ws in (applied, patched):
        ws.write({name: form(SOURCE) for name, form in FORMS.items()})
    applied.run("apply", ".", status=0)
    patched.git("init", "-q")
    patched.git("apply", "--whitespace=nowarn", stdin=patched.run("apply", "--diff", ".").stdout)
    return applied.snapshot(), patched.snapshot()


@pytest.mark.parametrize("name", FORMS)
def test_same_rewrite_in_the_same_form(results, name):
    applied, patched = results
    fixed = applied["plain.py"].decode()
    assert fixed.endswith(LOOKUP_FIXED) and fixed.count("\n") > SOURCE.count("\n")
    assert applied[name] == FORMS[name](fixed)
    assert patched[name] == applied[name]


def test_each_line_keeps_its_own_ending(ws):
    def mixed(text):
        endings = itertools.cycle(["\n", "\r\n", "\r\n"])
        return "".join(line + next(endings) for line in text.splitlines())

    ws.write({"net.py": mixed(LOOKUP)})
    ws.run("apply", ".", status=0)
    assert ws.read("net.py") == mixed(LOOKUP_FIXED)


def test_a_rewrite_keeps_the_word_and_the_bytes_inside_the_code_that_it_changes(ws):
    def saved(text):
        return text.replace("4) for", "4, async=True)  # é\n            for").encode("cp1252")

    ws.write({"net.py": saved(CONTAINER)})
    ws.run("apply", ".", status=0)
    after = ws.snapshot()["net.py"]
    assert b"ModuleList" in after and b"4, async=True)  # \xe9\n" in after


@pytest.mark.parametrize("form", ["json", "github", "sarif"])
@pytest.mark.parametrize("name", ["changed_line.py", "await_name.py"])
def test_same_report_for_programs(ws, name, form):
    arguments = ("check", "-", f"--output-format={form}")
    plain = LOOKUP.replace("out", "other") if "await" in name else LOOKUP
    expected = ws.run(*arguments, stdin=plain.encode(), status=1).out
    assert ws.run(*arguments, stdin=FORMS[name](LOOKUP), status=1).out == expected


def test_people_see_their_own_word_and_bytes(ws):
    source = LOOKUP.replace(".device)", ".device).cpu(async=True)  # é")
    ws.write({"net.py": source.encode("cp1252")})
    for command in (["check"], ["apply", "--diff"]):
        shown, _ = finish(ws.terminal(*command, "."))
        assert ".cpu(async=True)  # \\xe9" in without_colour(shown)
    ws.write({"net.py": CONTAINER.replace("layers", "await")})
    assert ws.findings(".")[0]["message"].startswith("`await`")


def test_permissions_are_kept(ws):
    ws.write({"net.py": LOOKUP})
    (ws.root / "net.py").chmod(0o750)
    ws.run("apply", ".", status=0)
    assert stat.S_IMODE((ws.root / "net.py").stat().st_mode) == 0o750
    assert ws.snapshot() == {"net.py": LOOKUP_FIXED.encode()}


def test_diff_applies_from_a_subfolder_and_for_another_repository(ws):
    ws.write({"repo/pkg/a.py": LOOKUP, "repo/pkg/b.py": LOOKUP, "away/empty.py": ""})
    ws.git("init", "-q", cwd="repo")
    ws.git("apply", stdin=ws.run("apply", "--diff", "a.py", cwd="repo/pkg").stdout, cwd="repo/pkg")
    assert (ws.read("repo/pkg/a.py"), ws.read("repo/pkg/b.py")) == (LOOKUP_FIXED, LOOKUP)
    ws.git("apply", stdin=ws.run("apply", "--diff", "../repo", cwd="away").stdout, cwd="repo")
    assert ws.read("repo/pkg/b.py") == LOOKUP_FIXED
