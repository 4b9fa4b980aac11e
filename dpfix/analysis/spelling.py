"""Attribute names as strings spell them."""

import ast
import re

from dpfix.analysis import tree
from dpfix.analysis.scopes import Class


def may_spell(spelling: ast.AST, name: str, cls: Class) -> bool:
    """Whether a string expression may give a method's name."""
    if isinstance(spelling, ast.Constant):
        return spelling.value in (name, mangled(name, cls))
    first = min(tree.find_all(spelling, ast.Constant), key=tree.start, default=None)
    prefix = re.split("[{%]", tree.string_of(first) or "")[0]
    is_built = (
        isinstance(spelling, ast.JoinedStr | ast.BinOp) or tree.last_name(spelling) == "format"
    )
    return is_built and len(prefix) > 1 and name.startswith(prefix)


def mangled(name: str, cls: Class) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.name.lstrip('_')}{name}" if is_private else name
