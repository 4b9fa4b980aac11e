"""The cheap test: which attributes of a class deserve a look, judged from its text alone.

It may let through too much, but never an assignment that a rule would report.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from dpfix.analysis.files import Block, File

_LINE_END = r"[ \t]*(?:#[^\n]*)?\n"
_ASSIGNMENT = re.compile(
    r"self\.(\w+)(?:[ \t]*:[^=\n]+)?[ \t]*(?:[-+*/|&%@]|//|\*\*)?=(?!=)[ \t]*"
    r"|self\.(\w+)[ \t]*(?:,[\w., \t]*)?\)?(?<=[\w)]) = "
)
_PLAIN = re.compile(
    rf"(?:None|True|False|[-\d.e]+){_LINE_END}|(?:torch\.)?nn\.(?!Parameter\()[A-Z]\w*\("
)
_CONSTRUCTOR = re.compile(r"(?:\w+\.)*(?!\w*(?:Dict|Tensor|Variable|MethodType)\()[A-Z]\w*[a-z]\w*\(")
_CONVERTED = re.compile(r"\)\s*\.\w+\(")
_OWN = re.compile(r"self\b(?:\.(\w+))?")
_TOKEN = re.compile(r"(\.?[^\W\d]\w*)(\s*\(?)")
_BRACKETS = re.compile(r"(?<![\w)\]])\[|\{|lambda\b|\bfor\b")
_HARMLESS_CALLS = frozenset(
    "int float bool str len max min sum abs round isinstance hasattr getattr if else not and or in "
    ".sqrt .ceil .floor .log .log2 .get .lower".split()
)
_INIT = re.compile(r"def __init__\(\s*(\w+)")


def suspects(file: File) -> Iterator[tuple[Block, set[str] | None]]:
    """The blocks worth parsing, each with its suspect attribute names, or None for all."""
    if "self." not in file.text and "def __init__" not in file.text:
        return
    for block in file.blocks:
        text = block.text
        if "class " not in text:
            continue
        if any(first != "self" for first in _INIT.findall(text)):
            yield block, None
        elif names := _suspect_names(text):
            yield block, names


def _suspect_names(text: str) -> set[str]:
    matches = list(_ASSIGNMENT.finditer(text))
    begin = text.find("def __init__")
    end = text.find("def ", begin + 1) if begin >= 0 else -1
    end = len(text) if end < 0 <= begin else end
    names: set[str] = set()
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        name = match[1] or match[2]
        if match[2] or not begin < match.start() < end:
            names.update(_OWN.findall(match[0]))
        elif not _PLAIN.match(text, match.end()) or "(self" in _value(text, match, following):
            value = _value(text, match, following)
            if _is_suspect(name, value, text, begin, end, names):
                names.add(name)
    return names


def _value(text: str, match: re.Match[str], following: re.Match[str] | None) -> str:
    """The right-hand side, or more than that."""
    line = text[match.end() : text.find("\n", match.end()) + 1 or None]
    if line.count("(") == line.count(")") and not line.endswith(("\\\n", "=")):
        return line.partition(" #")[0]
    return text[match.end() : following.start() if following else None].partition("\n\n")[0]


def _is_suspect(name: str, value: str, text: str, begin: int, end: int, names: set[str]) -> bool:
    if _CONSTRUCTOR.match(value):
        return bool(_CONVERTED.search(value)) or _hands_over_self(value, text)
    if "dev" in name or "dev" in value or "cuda" in value or _BRACKETS.search(value):
        return True
    tokens = _TOKEN.findall(value)
    for (token, after), (before, _) in zip(tokens, [("", ""), *tokens], strict=False):
        if "(" in after and token not in _HARMLESS_CALLS:
            return True
        if before == "self":
            is_foreign = f"self{token} =" not in text and f"self{token}." not in value
            if token[1:] in names or is_foreign or _is_used_as_object(name, text):
                return True
        elif token[0] != "." and token != "self" and _is_local(token, text[begin:end]):
            return True
    is_whole = len(tokens) == 1 or "," in value or " or " in value or " if " in value
    return is_whole and _is_used_as_object(name, text, called=False)


def _hands_over_self(value: str, text: str) -> bool:
    return any(
        not name or f"def {name}(" in text or re.search(rf"self\.{name} = (nn\.|[A-Z])", text)
        for name in _OWN.findall(value)
    )


def _is_local(name: str, init: str) -> bool:
    """Whether the constructor binds a name to something that may matter."""
    at = init.find(name)
    while at >= 0:
        after = at + len(name)
        if not (init[at - 1].isalnum() or init[at - 1] in "._"):
            rest = init[after : init.find("\n", after)]
            if rest.startswith((" = ", "=", ": ", ", ")) and re.search(
                r"Tensor|Module|= *[\[{(]|= .*[\w)]\(|lambda|= *self\.|, \w+ = ", rest
            ):
                return True
            if rest.startswith(("(", ".append", ".extend")):
                return True
        at = init.find(name, after)
    return False


def _is_used_as_object(name: str, text: str, *, called: bool = True) -> bool:
    """Whether the class does more with an attribute than with a number."""
    own = f"self.{name}"
    marks = [own + "[", "in " + own, "*" + own, own + ".items(", own + ".values(", own + ".get("]
    marks += [own + "(", f"({own},"] if called else []
    if any(mark in text for mark in marks):
        return True
    lines = (line for line in text.split("\n") if own in line) if "for " in text else ()
    return any("zip(" in line or "enumerate(" in line or "reversed(" in line for line in lines)
