import re

from workspace import (
    CONTAINER,
    EVERY_RUN_IS_LARGE,
    LOOKUP,
    LOOKUP_FIXED,
    METHOD,
    finish,
    without_colour,
)

PROMPT = r"\[q\]uit: "
NO_DELAY = "import dpfix.report.progress\ndpfix.report.progress.DELAY = 0\n"


def review(ws, *answers):
    """What was shown before each question, then the exit status."""
    terminal = ws.terminal("apply", "--interactive", ".")
    screens = []
    for answer in answers:
        terminal.expect(PROMPT)
        screens.append(without_colour(terminal.before))
        terminal.sendline(answer)
    rest, status = finish(terminal)
    assert not re.search(PROMPT, rest)
    return screens, status


def test_diff_highlights_the_changed_words(ws):
    ws.write({"stack.py": CONTAINER})
    shown, status = finish(ws.terminal("apply", "--diff", "."))
    assert status == 1
    assert "\x1b[31m-        self.layers = [" in shown
    assert "".join(re.findall(r"\x1b\[32;7m(.*?)\x1b", shown)) == "nn.ModuleList()"
    assert "\x1b" not in ws.run("apply", "--diff", ".").out


def test_no_color(ws):
    ws.write({"net.py": LOOKUP.replace("self.fc(x)", "self.fc(x)  # \x1b[2J")})
    assert "\x1b[1;31mparameter-lookup" in finish(ws.terminal("check", "."))[0]
    ws.env["NO_COLOR"] = "1"
    for args in (["check"], ["apply", "--diff"]):
        shown, _ = finish(ws.terminal(*args, "."))
        assert "next(self.parameters())" in shown and "\x1b" not in shown


def test_progress_bar_is_only_for_a_terminal(ws):
    ws.write({f"net{n}.py": LOOKUP for n in range(4)})
    prelude = NO_DELAY + EVERY_RUN_IS_LARGE
    shown, status = finish(ws.terminal("check", ".", prelude=prelude))
    assert re.search(r"Analysing .* \d/4", without_colour(shown)) and status == 1
    assert "Analysing" not in ws.run("check", ".", prelude=prelude).err


def test_rule_page_is_rendered(ws):
    shown, status = finish(ws.terminal("rule", "module-container"))
    assert status == 0 and "ModuleList" in shown and "```" not in shown


def test_review_shows_each_fix_whole_with_its_reason(ws):
    ws.write({"a.py": METHOD, "b.py": CONTAINER})
    reason = ws.findings("a.py")[0]["message"]
    (method, again, container), status = review(ws, "what", "y", "no")
    assert reason in method and "Fix 1 of 2" in method
    added = [line for line in ws.read("a.py").splitlines() if line not in METHOD]
    assert len(added) > 1 and all("+" + line in method for line in added)
    assert "Fix" not in again
    assert "adds checkpoint keys for Stack.layers" in container
    assert ws.read("b.py") == CONTAINER and status == 1


def test_review_all_covers_only_this_rule(ws):
    ws.write({"a.py": LOOKUP, "b.py": CONTAINER, "c.py": LOOKUP})
    review(ws, "a", "n")
    assert [ws.read(f"{name}.py") for name in "abc"] == [LOOKUP_FIXED, CONTAINER, LOOKUP_FIXED]


def test_review_writes_what_was_accepted_before_quitting(ws):
    ws.write({"a.py": LOOKUP + CONTAINER, "b.py": LOOKUP})
    assert review(ws, "y", "q")[1] == 1
    assert (ws.read("a.py"), ws.read("b.py")) == (LOOKUP_FIXED + CONTAINER, LOOKUP)


def test_review_takes_the_end_of_input_as_quit(ws):
    ws.write({"a.py": LOOKUP, "b.py": LOOKUP})
    ws.run("apply", "--interactive", ".", stdin=b"y\n", status=1)
    assert (ws.read("a.py"), ws.read("b.py")) == (LOOKUP_FIXED, LOOKUP)


def test_ctrl_c_abandons_the_review(ws):
    ws.write({"a.py": LOOKUP})
    terminal = ws.terminal("apply", "--interactive", ".")
    terminal.expect(PROMPT)
    terminal.sendintr()
    assert finish(terminal)[1] == 130
    assert ws.snapshot() == {"a.py": LOOKUP.encode()}


def test_file_changed_since_it_was_read(ws):
    ws.write({"a.py": LOOKUP, "b.py": LOOKUP})
    terminal = ws.terminal("apply", "--interactive", ".")
    terminal.expect(PROMPT)
    ws.write({"a.py": LOOKUP + "# edited\n"})
    terminal.sendline("a")
    shown, status = finish(terminal)
    assert "a.py: not written: the file has changed since it was read" in shown and status == 2
    assert ws.snapshot() == {
        "a.py": (LOOKUP + "# edited\n").encode(),
        "b.py": LOOKUP_FIXED.encode(),
    }
