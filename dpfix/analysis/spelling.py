"""Attribute names as strings spell them."""

import ast
import re

from dpfix.analysis import tree
from dpfix.analysis.scopes import Class


def may_spell(spelling: ast.AST, name: str, cls: Class) -> bool:
    """Whether a string expression may give a method's name."""
    if isinstance(spelling, ast.Constant):
        return spelling.value in (name, mangled(name, cls))
    is_built = (
        isinstance(spelling, ast.JoinedStr | ast.BinOp) or tree.last_name(spelling) == "format"
    )
    pieces = sorted(tree.find_all(spelling, ast.Constant), key=tree.start) if is_built else []
    fixed = [
        part for piece in pieces for part in re.split(r"\{.*?\}|%\w", tree.string_of(piece) or "")
    ]
    pattern = r"\w*".join(["", *map(re.escape, filter(None, fixed)), ""])
    is_special = name.startswith("__") or name == "forward"
    return any(fixed) and not is_special and bool(re.fullmatch(pattern, name))


def mangled(name: str, cls: Class) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.name.lstrip('_')}{name}" if is_private else name
