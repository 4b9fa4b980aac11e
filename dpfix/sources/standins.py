"""What Python once took or still imports, but `ast.parse` refuses in a text.

Each such character has one stand-in, the same in every file, so that no position moves and a name
still matches across files.
"""

import ast
import re
import warnings

_A = "\N{LATIN SMALL LETTER INVERTED ALPHA}"
"""For the first letter of `async` and `await`, which were plain names until Python 3.7."""
_AS_NAME = re.compile(
    r"""a(?=(?:sync|wait)\b)(?<!\wa)(?:
        (?<=\.a) | (?<=def[ ]a)
      | (?! wait[ ]*\( | \w+[ \t]+(?!(?:and|as|else|if|import|in|is|not|or)\b)\w )  # No operand.
    )""",
    re.VERBOSE,
)
_BINDING = re.compile(r"(\.|\b(def|import|from|for|as) )$|^[^#]*[(,] ?$")
"""What stands before a name where it first appears, unless `=` follows it."""
# From the surrogates that stand for undecodable bytes, to the end of the last private plane.
_BYTES = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_STORED = {new: old for old, new in _BYTES.items()} | {ord(_A): ord("a")}
_SHOWN = {new: f"\\x{new & 0xFF:x}" for new in _BYTES.values()} | {ord(_A): "a"}
_SURROGATE = re.compile("[\udc80-\udcff]")


def hide(text: str) -> str:
    """A text that was decoded with `surrogateescape`, for the analysis."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.translate(_BYTES)
    if "async" not in text and "await" not in text:
        return text
    is_name = any(_is_code(text, found.start()) for found in _AS_NAME.finditer(text))
    return _AS_NAME.sub(_A, text) if is_name and syntax_error(text) else text


def _is_code(text: str, at: int) -> bool:
    """Spares a parse for the word in prose."""
    before = text[max(text.rfind("\n", 0, at) + 1, at - 200) : at]
    return "=" in text[at + 5 : at + 7] or not before.strip() or bool(_BINDING.search(before))


def restore(text: str) -> str:
    return text.translate(_STORED)


def reveal(text: str) -> str:
    """For people: their own word, and an undecodable byte as `\\xe9`."""
    return text if text.isascii() else text.translate(_SHOWN)


def syntax_error(text: str) -> SyntaxError | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(text)
        except SyntaxError as error:
            return error
        except ValueError as error:  # Null bytes, before Python 3.11.4.
            return SyntaxError(str(error))
    return None
