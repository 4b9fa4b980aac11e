"""IPython's own syntax, hidden from the analysis behind placeholders of the same line count."""

import re

from dpfix.sources.standins import syntax_error

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_RUN_PYTHON = frozenset({"capture", "debug", "prun", "time", "timeit"})
"""The cell magics whose body is Python that runs in the notebook's namespace."""
_MAGIC = re.compile(
    r"""(?P<indent>[ \t]*)(?:
        (?P<assigned>[\w.,()\[\] ]+=)[ ]*[%!]                # files = !ls
      | [%!?]                                                # %time f(), !ls, ?len
      | [\w.*\[\]]+\?\??[ ]*$                                # len?
      | (?:cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip|rm|run|time|timeit)[ ]
    )""",
    re.VERBOSE,
)


def is_python(cell: str) -> bool:
    magic = _CELL_MAGIC.match(cell)
    return not magic or magic[1] in _RUN_PYTHON


class Masks:
    """Replaces magics by Python that does nothing, and puts them back."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self.hidden: list[str] = []

    def hide(self, cell: str) -> str | SyntaxError:
        """Only lines that Python refuses are hidden, so `% n` inside brackets is left alone."""
        lines = cell.split("\n")
        while error := syntax_error("\n".join(lines)):
            index = min(error.lineno or 1, len(lines)) - 1
            found = _MAGIC.match(lines[index])
            if not found or self._tag in lines[index]:
                return error
            indent = "" if error.msg == "unexpected indent" else found["indent"]
            code = f"{found['assigned']} get_ipython()" if found["assigned"] else "pass"
            for row in range(index, len(lines) - 1):
                line = lines[row]
                lines[row] = self._mask(line, indent + code)
                if not line.endswith("\\"):
                    break
        return "\n".join(lines)

    def restore(self, cell: str) -> str:
        mask = rf"^.*# {self._tag} magic (\d+)$"
        return re.sub(mask, lambda found: self.hidden[int(found[1])], cell, flags=re.MULTILINE)

    def _mask(self, line: str, code: str) -> str:
        self.hidden.append(line)
        return f"{code}  # {self._tag} magic {len(self.hidden) - 1}"
