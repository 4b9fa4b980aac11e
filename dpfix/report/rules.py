"""`dpfix rule`: the list of rules, each one's page, and the causes of an error message."""

import re
import sys
from collections.abc import Iterable

from dpfix.config import require_known
from dpfix.errors import UsageError
from dpfix.report.error_table import RUN_ONLY, Message, messages_in
from dpfix.report.streams import Stream
from dpfix.transforms import RULES

_RUN = "`dpfix run SCRIPT` runs your program on two simulated GPUs, and names the line at fault."


def print_list() -> None:
    stream = Stream(sys.stdout)
    width = max(map(len, RULES))
    for name, rule in RULES.items():
        action = "rewrites" if rule.rewrites else "unsafely" if rule.has_unsafe_fix else "reports "
        stream.line(f"{stream.style(name.ljust(width), 'bold')}  {action}  {rule.summary}")


def look_up(text: str) -> int:
    """Explain a name or an error. Return 1 if nothing is known of the error."""
    names, is_piped = [*RULES, *RUN_ONLY], text == "-"
    text = (_read_stdin() if is_piped else text).strip()
    if not text:
        raise UsageError("expected the name of a rule, or the text of an error")
    if text in names:
        _print_page(text)
    elif messages := messages_in(text):
        _print_messages(messages)
    else:
        is_name = re.fullmatch(r"[\w-]+", text) and not text.endswith(("Error", "Exception"))
        if not is_piped and (is_name or text.lower().replace(" ", "-") in names):
            require_known("rule", text, names)
        Stream(sys.stdout).line(f"No known error message matches this text.\n{_RUN}")
        return 1
    return 0


def _read_stdin() -> str:
    data = sys.stdin.buffer.read() if sys.stdin else b""
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # As PowerShell writes a log.
    return data.decode("utf-16" if is_wide else "utf-8", "replace")


def _print_messages(messages: Iterable[Message]) -> None:
    stream = Stream(sys.stdout)
    for message in messages:
        doubt = " (if it happens only under DataParallel)" if message.is_vague else ""
        stream.line(f"{stream.style(message.title, 'bold')}{doubt}\n")
        for cause in message.causes:
            name = f"{stream.style(cause.rule, 'cyan')}: " if cause.rule else ""
            stream.line(f"  {name}{cause.what}\n      to do: {cause.remedy}")
        stream.line()
    stream.line("`dpfix rule NAME` explains a rule, and `dpfix check PATH` looks for it.")
    stream.line(_RUN)


def manual(name: str) -> tuple[str, str]:
    """A rule's summary, and its explanation in Markdown."""
    if name in RULES:
        return RULES[name].summary, RULES[name].explanation
    listed = "\n".join(f"- {cause.what}. To do: {cause.remedy}." for cause in RUN_ONLY[name])
    return "Only `dpfix verify` and `dpfix run` report this, since it takes a run.", listed


def _print_page(name: str) -> None:
    stream = Stream(sys.stdout)
    page = "\n\n".join([f"# {name}", *manual(name)])
    if stream.has_colour:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page, code_theme="ansi_dark"))
    else:
        stream.line(page)
