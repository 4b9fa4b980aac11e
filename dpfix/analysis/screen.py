"""The cheap test: which attributes of a class deserve a look, judged from its text alone.

It should let through too much rather than too little. The benchmark compares runs with and
without it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from dpfix.analysis.blocks import Block
from dpfix.analysis.files import File
from dpfix.analysis.torchlib import words

NESTED_CLASS = re.compile(r"class (?<=[ \t]class )\w+(?:\(|:\s*\n)")

# The lookahead drops, inside the regex engine, the bulk of a zoo: settings and torch's own layers.
_ASSIGNMENT = re.compile(
    r"self\.(\w+)\b(?:"
    r" = (?!config\.(?!\w*dev|gpu)\w+\n|nn\.[A-Z]\w*\([^()]*\)\n"
    r"|[A-Z]\w*(?<!Dict)(?<!Tensor)(?<!Variable)\((?![^()]*(?:self|lambda))[^()]*\)\n)"
    r"|(?! = )(?:[ \t]*:[^=\n]+)?[ \t]*(?:[-+*/|&%@]|//|\*\*)?=(?!=)"
    r"|(?:,[\w.,\s]*\)?|\)) = )"
)
_LOCAL = re.compile(
    r"(?:\n[ \t]*|[;:] )(\w+|(?:\w+, *)+\w+(?= ))(?:: [^=\n]+?)? *\+?= *(?!=|.*,\n)"
)
_STRUCTURE = re.compile(r"""[(\[{)\]}\n;]|\\\n|#.*|"[^"\n]*"|'[^'\n]*'""")
_CONSTRUCTOR = re.compile(
    r"\(?\s*(?:\w+\.)*(?!\w*(?:Dict|Tensor|Variable|Type)\()[A-Z]\w*(\.\w+)?\("
)
_OWN = re.compile(r"self\b(?:\.(\w+))?")
_TOKEN = re.compile(
    r"""(?<![\w.])([^\W\d][\w.]*)(\s*\(|=(?!=))?|\)\s*(\.\w+\()|"[^"\n]*"|'[^'\n]*'"""
)
_ARITHMETIC = re.compile(r"[-+*/<>%]|==")
_DEVICE = re.compile(r"dev|gpu|cuda")
_IN_PRODUCT = re.compile(r"(?:mm|matmul|einsum)\([^()]*$")
_OPENED = re.compile(
    r"\[[^\]]*\](?:[(.\[\]]|\s*(?:#|\n|= ))|\[[^\]]*\[|\.(?:items|values|get|append|extend)\(| \+= "
)
_MAX_NAMES = 6
_CLASS_NAME = re.compile(r"class (\w+) *[(:\[]")
_KEEPS_ITS_ARGUMENT = words("self partial lambda weakref ref proxy")
_SIMPLE_VALUE = re.compile(r"[\w. *+/-]*\n")
_OF_CHILD = re.compile(r"self\.(\w+)\.\w+(?:[,)]| if )")
_SETTINGS = words("config cfg args opt hparams")
_EMPTY = re.compile(r"\[\]|\{\}|\b(?:list|dict|set)\(\)")
_HARMLESS = words("""
    int float bool str len max min sum abs round isinstance hasattr range list tuple set dict
    if else not and or in is for None True False getattr
""")
_RECEIVER = re.compile(r"def __init__\(\s*(?!self\b)\w")


def suspects(
    file: File, may_be_module: Callable[[str], bool]
) -> Iterator[tuple[Block, set[str] | None]]:
    """The blocks worth parsing, each with its suspect attribute names, or None for all."""
    if "self." not in file.text and "def __init__" not in file.text:
        return
    if "def forward" not in file.text and not any(
        map(may_be_module, _CLASS_NAME.findall(file.text))
    ):
        return
    for block in file.blocks:
        if not block.keyword and len(file.blocks) == 1:  # The file could not be cut.
            yield block, None
            return
        if block.keyword != "class" and not NESTED_CLASS.search(file.text, block.start, block.end):
            continue
        has_forward = file.text.find("def forward", block.start, block.end) >= 0
        if block.name and block.keyword == "class" and not has_forward:
            if (
                file.text.find("self.", block.start, block.end) < 0
                and file.text.find("__init__", block.start, block.end) < 0
            ):
                continue
            if not may_be_module(block.name) and not NESTED_CLASS.search(
                file.text, block.start, block.end
            ):
                continue
        if _RECEIVER.search(file.text, block.start, block.end):
            yield block, None
        elif names := _ClassText(block.text, file.text).suspect_names():
            yield block, names


def may_run(text: str, name: str, entries: set[str]) -> bool:
    """Whether, going by names alone, an entry method in a file leads to a use of `.name`."""
    pending, seen = [f".{name}"], {name}
    for word in islice(pending, _MAX_NAMES):
        at = text.find(word)
        while at >= 0:
            after = text[at + len(word) : at + len(word) + 1]
            is_use = not (after.isalnum() or after == "_" or text.endswith("def ", 0, at))
            user = _function_at(text, at) if is_use else name
            if user in entries:
                return True
            if user not in seen and user not in ("", "__init__"):
                seen.add(user)
                pending.append(user)
            at = text.find(word, at + 1)
    return False


def _function_at(text: str, offset: int) -> str:
    """The name of the last method or top-level function that starts above a position."""
    while (offset := text.rfind("def ", 0, offset)) > 0:
        if text.endswith(("\n", "\n    "), 0, offset):
            return text[offset + 4 : text.find("(", offset)]
    return "forward" if "\n    def " not in text else ""


def is_used_as_matrix(name: str, text: str) -> bool:
    """A cheap sign that a plain argument is a tensor: it is in a matrix product."""
    own, at = f"self.{name}", -1
    while (at := text.find(own, at + 1)) >= 0:
        before, after = text[text.rfind("\n", 0, at) : at], text[at + len(own) : at + len(own) + 2]
        is_argument = after[:1] in ",)" and _IN_PRODUCT.search(before)
        if is_argument or after == " @" or (before.endswith("@ ") and after[:1] in ",) \n"):
            return True
    return False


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
    if simple := _SIMPLE_VALUE.match(text, start):
        return simple[0].strip()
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
            is_setter = method not in ("__init__", "forward", "__call__") and self._is_setter(
                method, header, value
            )
            if is_setter and not _DEVICE.search(name):
                continue  # Nothing is known of its argument.
            if method != "__init__" or "," in match[0] or self._is_suspect(name, value, set()):
                self._names.update(filter(None, _OWN.findall(match[0])))
        return self._names

    def _is_setter(self, method: str, header: int, value: str) -> bool:
        signature = self._text[header : self._text.find("\n", header)]
        is_argument = (
            value.isidentifier() and f"(self, {value}" in signature and "[" not in signature
        )
        return is_argument and f"self.{method}(" not in self._text

    def _is_suspect(self, name: str, value: str, seen: set[str]) -> bool:
        constructor = _CONSTRUCTOR.match(value)
        if constructor and not (constructor[1] and value.partition(".")[0] in self._locals):
            rest = value[_end_of(value, constructor.end(), "") + 1 :].strip(" \n)")
            if (constructor[1] and self._is_used_as_container(name)) or self._hands_over_self(
                value
            ):
                return True
            if rest.startswith("if ") and not value.endswith(","):
                return self._is_suspect(name, rest.partition("else")[2].strip(), seen)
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
            if after and not self._makes_a_layer(name, value, token):
                return True
            if not after and self._is_suspect_name(name, token, is_number, seen):
                return True
            has_names = has_names or "." not in token
        if value.isidentifier() and is_used_as_matrix(name, self._text):
            return True
        is_display = value[:1] in "[{"
        is_scalar = is_number and "+" not in value
        return not is_scalar and (has_names or is_display) and self._is_used_as_container(name)

    def _makes_a_layer(self, name: str, value: str, callee: str) -> bool:
        """What a factory makes from settings alone, and the class then calls, keeps nothing."""
        text, given = self._text, set(re.findall(r"\w+", value))
        if f"self.{name}(" not in text or f"def {callee}(" in text or given & _KEEPS_ITS_ARGUMENT:
            return False
        return not any(word in self._locals or f"self.{word}(" in text for word in given)

    def _is_suspect_name(self, name: str, token: str, is_number: bool, seen: set[str]) -> bool:
        root, _, rest = token.partition(".")
        if root == "self":
            own = rest.partition(".")[0]
            is_foreign = own == rest and f"self.{own} =" not in self._text
            if own in self._names or is_number:
                tensors = (
                    f"self.{own} = nn.Buffer",
                    f"self.{own} = nn.Parameter",
                    f'_buffer("{own}"',
                )
                return own in self._names or any(each in self._text for each in tensors)
            return is_foreign or self._is_made_by_call(own) or self._is_called(name)
        if rest and (is_number or not self._is_called(name)):
            return False
        if f"def {root}(" in self._text or root in self._annotated:
            return True
        starts = () if root in seen else self._locals.get(root, ())
        seen.add(root)
        return any(rest or self._is_suspect(name, _value_at(self._text, at), seen) for at in starts)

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
        if any(child not in _SETTINGS for child in _OF_CHILD.findall(value)):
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
            or any(
                f"{runner}(self.{name}," in self._text
                for runner in ("point", "apply", "map", "func")
            )
        )

    def _is_used_as_container(self, name: str) -> bool:
        own, text = f"self.{name}", self._text if "def forward" in self._text else self._file_text
        at = text.find(own)
        while at >= 0:
            end = at + len(own)
            line = text[text.rfind("\n", 0, at) + 1 : at]
            is_opened = _OPENED.match(text, end)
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
