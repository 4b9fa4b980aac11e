"""`dpfix rule`: the list of rules, and each one's page."""

import sys

from dpfix.config import require_known
from dpfix.report.streams import Stream
from dpfix.transforms import RULES


def print_list() -> None:
    stream = Stream(sys.stdout)
    width = max(map(len, RULES))
    for name, rule in RULES.items():
        action = "rewrites" if rule.rewrites else "reports "
        stream.line(f"{stream.style(name.ljust(width), 'bold')}  {action}  {rule.summary}")


def print_explanation(name: str) -> None:
    require_known("rule", name, RULES)
    stream = Stream(sys.stdout)
    page = f"# {name}\n\n{RULES[name].summary}\n\n{RULES[name].explanation.strip()}"
    if stream.has_colour:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page, code_theme="ansi_dark"))
    else:
        stream.line(page)
