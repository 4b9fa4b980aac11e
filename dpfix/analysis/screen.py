"""The cheap test: which attributes of a class deserve a look, judged from its text alone.

It should let through too much rather than too little. The benchmark compares runs with and
without it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from dpfix.analysis.files import Block, File
from dpfix.analysis.torchlib import words

NESTED_CLASS = re.compile(r"class (?<=[ \t]class )\w+(?:\(|:\s*\n)")

# The lookahead drops, inside the regex engine, the bulk of a zoo: settings and torch's own layers.
_ASSIGNMENT = re.compile(
    r"self\.(\w+)\b(?:"
    r" = (?!config\.(?!\w*dev|gpu)\w+\n|nn\.[A-Z]\w*\([^()]*\)\n)"
    r"|(?! = )(?:[ \t]*:[^=\n]+)?[ \t]*(?:[-+*/|&%@]|//|\*\*)?=(?!=)"
    r"|(?:,[\w.,\s]*\)?|\)) = )"
)
_LOCAL = re.compile(r"(?:\n[ \t]*|[;:] )((?:\w+, *)*\w+)(?:: [^=\n]+?)? *\+?= *(?!=|.*,\n)")
_STRUCTURE = re.compile(r"""[(\[{)\]}\n;]|\\\n|#.*|"[^"\n]*"|'[^'\n]*'""")
_CONSTRUCTOR = re.compile(
    r"\(?\s*(?:\w+\.)*(?!\w*(?:Dict|Tensor|Variable|Type)\()[A-Z]\w*[a-z]\w*(\.\w+)?\("
)
_OWN = re.compile(r"self\b(?:\.(\w+))?")
_TOKEN = re.compile(
    r"""(?<![\w.])([^\W\d][\w.]*)(\s*\(|=(?!=))?|\)\s*(\.\w+\()|"[^"\n]*"|'[^'\n]*'"""
)
_ARITHMETIC = re.compile(r"[-+*/<>%]|==")
_DEVICE = re.compile(r"dev|gpu|cuda")
_EMPTY = re.compile(r"\[\]|\{\}|\b(?:list|dict|set)\(\)")
_HARMLESS = words("""
    int float bool str len max min sum abs round isinstance hasattr range list tuple set dict
    if else not and or in is for None True False getattr
""")
_RECEIVER = re.compile(r"def __init__\(\s*(?!self\b)\w")


def suspects(file: File) -> Iterator[tuple[Block, set[str] | None]]:
    """The blocks worth parsing, each with its suspect attribute names, or None for all."""
    if "self." not in file.text and "def __init__" not in file.text:
        return
    for block in file.blocks:
        if block.keyword != "class" and not NESTED_CLASS.search(file.text, block.start, block.end):
            continue
        if _RECEIVER.search(file.text, block.start, block.end):
            yield block, None
        elif names := _ClassText(block.text, file.text).suspect_names():
            yield block, names


def is_used_as_matrix(name: str, text: str) -> bool:
    """A cheap sign that a plain argument is a tensor: it is in a matrix product."""
    if "mm(" not in text and " @ " not in text and "matmul(" not in text and "einsum(" not in text:
        return False
    own = rf"self\.{name}\b(?![.(\[])"
    return bool(re.search(rf"@ {own}|{own} @|(?:mm|matmul|einsum)\([^()]*{own}", text))


def _end_of(text: str, start: int, marks: str) -> int:
    """Where the enclosing bracket closes, or one of some marks stands outside all brackets."""
    depth = 0
    for match in _STRUCTURE.finditer(text, start):
        mark = match[0]
        depth += (mark in "([{") - (mark in ")]}")
        if depth < 0 or (depth == 0 and mark[0] in marks):
            return match.start()
    return len(text)


def _value_at(text: str, start: int) -> str:
    """The rest of the statement."""
    return text[start : _end_of(text, start, "\n;#")].strip()


class _ClassText:
    def __init__(self, text: str, file_text: str) -> None:
        self._text, self._file_text = text, file_text
        self._names: set[str] = set()

    def suspect_names(self) -> set[str]:
        text = self._text
        for match in _ASSIGNMENT.finditer(text):
            name, value = match[1], _value_at(text, match.end())
            header = text.rfind("def ", 0, match.start()) + 4
            method = text[header : text.find("(", header)]
            is_setter = value.isidentifier() and f".{method}(" not in self._file_text
            is_setup = method == "__init__" or (is_setter and method not in ("forward", "__call__"))
            if not is_setup or "," in match[0] or self._is_suspect(name, value, 3):
                self._names.update(filter(None, _OWN.findall(match[0])))
        return self._names

    def _is_suspect(self, name: str, value: str, depth: int) -> bool:
        if constructor := _CONSTRUCTOR.match(value):
            rest = value[_end_of(value, constructor.end(), "") + 1 :].strip(" \n)")
            if (constructor[1] and self._is_used_as_container(name)) or self._hands_over_self(
                value
            ):
                return True
            if rest.startswith("if ") and not value.endswith(","):
                return self._is_suspect(name, rest.partition("else")[2].strip(), depth)
            return bool(rest)
        if _DEVICE.search(name) or _DEVICE.search(value) or _EMPTY.search(value):
            return True
        if "getattr(self," in value:
            return True
        is_number = bool(_ARITHMETIC.search(value)) and "[" not in value
        has_names = False
        for token, after, chained in _TOKEN.findall(value):
            if chained or token == "lambda":
                return True
            if not token or token in _HARMLESS or after == "=" or token.startswith("math."):
                continue
            if after or self._is_suspect_name(name, token, is_number, depth):
                return True
            has_names = has_names or "." not in token
        if value.isidentifier() and is_used_as_matrix(name, self._text):
            return True
        is_display = value[:1] in "[{"
        is_scalar = is_number and "+" not in value
        return not is_scalar and (has_names or is_display) and self._is_used_as_container(name)

    def _is_suspect_name(self, name: str, token: str, is_number: bool, depth: int) -> bool:
        root, _, rest = token.partition(".")
        if root == "self":
            own = rest.partition(".")[0]
            is_foreign = own == rest and f"self.{own} =" not in self._text
            if own in self._names or is_number:
                return own in self._names
            return is_foreign or self._is_made_by_call(own) or self._is_called(name)
        if rest and (is_number or not self._is_called(name)):
            return False
        if f"def {root}(" in self._text or root in self._annotated:
            return True
        return not depth or any(
            rest or self._is_suspect(name, _value_at(self._text, at), depth - 1)
            for at in self._locals.get(root, ())
        )

    @cached_property
    def _constructor(self) -> tuple[int, int]:
        begin = self._text.find("def __init__")
        following = re.search(r"\n[ \t]{1,4}def ", self._text[begin + 1 :])
        return max(begin, 0), begin + 1 + following.start() if following else len(self._text)

    @cached_property
    def _locals(self) -> dict[str, list[int]]:
        """Where the value of each of the constructor's variables starts."""
        found: dict[str, list[int]] = {}
        for match in _LOCAL.finditer(self._text, *self._constructor):
            for name in match[1].replace(",", " ").split():
                found.setdefault(name, []).append(match.end())
        return found

    @cached_property
    def _annotated(self) -> set[str]:
        """The constructor's arguments that are declared as tensors or as containers of layers."""
        header = _value_at(self._text, self._constructor[0])
        is_relevant = "Tensor" in header or "Module" in header
        return set(re.findall(r"(\w+): [^:=]*(?:Tensor|Module\])", header) if is_relevant else ())

    def _hands_over_self(self, value: str) -> bool:
        text = self._text
        if "lambda" in value or "super()." in value or re.search(r"[(=, ]self[,)]", value):
            return True
        return any(
            not name or f"def {name}(" in text or re.search(rf"self\.{name} = (nn\.|[A-Z])", text)
            for name in ([] if value.startswith("nn.") else _OWN.findall(value))
        )

    def _is_made_by_call(self, name: str) -> bool:
        at = self._text.find(f"self.{name} = ")
        value = _value_at(self._text, at + len(name) + 8) if at >= 0 else ""
        called = re.match(r"[(\s]*([\w.]+)\(", value)
        is_adopted = value.isidentifier() and f"self.{name}(" in self._file_text
        return is_adopted or bool(called and called[1] not in _HARMLESS)

    def _is_called(self, name: str) -> bool:
        return (
            name == "forward"
            or f"self.{name}(" in self._file_text
            or f"(self.{name}," in self._text
        )

    def _is_used_as_container(self, name: str) -> bool:
        own, text = f"self.{name}", self._text if "def forward" in self._text else self._file_text
        at = text.find(own)
        while at >= 0:
            end = at + len(own)
            line = text[text.rfind("\n", 0, at) + 1 : at]
            is_opened = text.startswith(
                ("[", ".items(", ".values(", ".get(", ".append(", ".extend(", " += "), end
            )
            is_walked = "for " in line or line.endswith(("(*", " *", "zip(")) or "zip(" in line
            if is_opened or (
                is_walked
                and not text[end : end + 1].isidentifier()
                and text[end : end + 1] != "."
                and "range(" not in line
            ):
                return True
            at = text.find(own, end)
        return False
