"""Builds the edits that rules describe their fixes with. Nothing here needs libcst."""

from __future__ import annotations

import ast
import os
import re

from dpfix.analysis import tree
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, Function, code, file_of
from dpfix.findings import Edit, Span

_LINE_LENGTH = 100


class Decline(Exception):
    """The contract would not hold. The message says why."""


def brief(node: ast.AST) -> str:
    """A node's code, short enough for a message."""
    text = " ".join(code(node).split())
    return text if len(text) <= 40 else text[:37] + "..."


def where(node: ast.AST) -> str:
    return f"{os.path.basename(file_of(node).path)}:{tree.start(node)[0]}"


def _holes(holes: tuple[ast.AST | str, ...]) -> tuple[Span | str, ...]:
    return tuple(hole if isinstance(hole, str) else file_of(hole).span(hole) for hole in holes)


def has_comment(node: ast.AST) -> bool:
    strings = [n for n in ast.walk(node) if isinstance(n, ast.Constant)]
    return code(node).count("#") > sum(str(string.value).count("#") for string in strings)


def replace(node: ast.AST, template: str, *holes: ast.AST | str) -> Edit:
    kept = [hole for hole in holes if isinstance(hole, ast.AST) and has_comment(hole)]
    if has_comment(node) and code(node).count("#") > sum(code(hole).count("#") for hole in kept):
        raise Decline("the rewrite would lose a comment")
    return Edit(file_of(node).span(node), template, _holes(holes))


def as_argument(node: ast.expr, hole: str = "_0_") -> str:
    """A hole's name, in parentheses if the code is a tuple without its own."""
    if not isinstance(node, ast.Tuple) or not node.elts:
        return hole
    file = file_of(node)
    before = file.text[file.span(node).start : file.span(node.elts[0]).start]
    after = file.text[file.span(node.elts[0]).end : file.span(node).end].partition(",")[0]
    return hole if before.count("(") > after.count(")") else f"({hole})"


def as_receiver(node: ast.expr) -> str:
    """The first hole's name, in parentheses unless a `.` can follow the code."""
    return (
        "_0_" if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript) else "(_0_)"
    )


def wrap(node: ast.expr, function: str) -> Edit:
    return replace(node, f"{function}({as_argument(node)})", node)


def _first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])


def indent_of(statement: ast.stmt) -> str:
    line = file_of(statement).line(statement.lineno).lstrip("\f")
    return line[: len(line) - len(line.lstrip(" \t"))]


def written_parameters(definition: tree.Def) -> str | None:
    """The text between the parentheses of a header that has one line to itself."""
    line = file_of(definition).line(definition.lineno)
    header = re.fullmatch(r"\s*def \w+\((.*)\)( ->.*)?:\s*", line)
    return header[1] if header else None


def blank_lines_at(file: File, offset: int) -> int:
    rest = file.text[offset:]
    return len(rest) - len(rest.lstrip("\n"))


def starts_line(statement: ast.stmt) -> bool:
    file = file_of(statement)
    return not file.text[file.line_start(statement.lineno) : file.span(statement).start].strip()


def _rest_of_line(statement: ast.stmt) -> str:
    file = file_of(statement)
    return file.text[file.span(statement).end : file.line_start(tree.end(statement)[0] + 1)]


def stands_alone(statement: ast.stmt) -> bool:
    return starts_line(statement) and not _rest_of_line(statement).lstrip().startswith(";")


def _lines(file: File, line: int, template: str, indent: str, *holes: ast.AST | str) -> Edit:
    """Insert whole lines above a line."""
    at = file.line_start(line)
    if at == len(file.text) and not file.text.endswith("\n"):
        template = "\n" + template.removesuffix("\n")
    return Edit(Span(at, at), template, _holes(holes), indent)


def insert_before(statement: ast.stmt, template: str, *holes: ast.AST | str) -> Edit:
    """Put one simple statement before another."""
    file = file_of(statement)
    if starts_line(statement):
        return _lines(file, statement.lineno, template + "\n", indent_of(statement), *holes)
    at = file.span(statement).start
    return Edit(Span(at, at), template + "; ", _holes(holes))


def replace_statement(statement: ast.stmt, template: str, *holes: ast.AST | str) -> Edit:
    """Replace a statement with one or more. Only simple ones can share a line with others."""
    if not stands_alone(statement):
        if ":\n" in template:
            raise Decline("the statement shares its line with another")
        template = template.replace("\n", "; ")
    edit = replace(statement, template, *holes)
    return Edit(edit.span, edit.template, edit.holes, indent_of(statement))


def replace_with_call(statement: ast.stmt, callee: str, arguments: list[str | ast.expr]) -> Edit:
    """Replace a statement with a call, which gets a line for each argument if it is long."""
    holes = [code(argument) for argument in arguments if isinstance(argument, ast.expr)]
    numbers = iter(range(len(holes)))
    parts = [each if isinstance(each, str) else f"_{next(numbers)}_" for each in arguments]
    indent, text = indent_of(statement), "".join(holes)
    is_long = "\n" in text or len(f"{indent}{callee}({', '.join(parts)}){text}") > _LINE_LENGTH
    if not is_long or not stands_alone(statement) or '"""' in text or "'''" in text or "#" in text:
        nodes = [argument for argument in arguments if isinstance(argument, ast.expr)]
        return replace_statement(statement, f"{callee}({', '.join(parts)})", *nodes)
    step = indent.removeprefix(indent_of(tree.statement_of(tree.parent(statement))))
    template = f"{callee}(\n" + "".join(f"{step}{part},\n" for part in parts) + ")"
    return replace_statement(statement, template, *(h.replace("\n", "\n" + step) for h in holes))


def remove(statement: ast.stmt) -> Edit:
    """Delete a statement whose block has others. A comment beside it stays."""
    file, rest = file_of(statement), _rest_of_line(statement)
    start, end = replace(statement, "").span
    if rest.lstrip().startswith(";"):
        return Edit(Span(start, end + len(rest) - len(rest.lstrip(" \t;"))), "")
    if not starts_line(statement):
        return Edit(Span(len(file.text[:start].rstrip(" \t;")), end), "")
    if rest.strip():
        return Edit(Span(start, end + len(rest) - len(rest.lstrip())), "")
    return Edit(Span(file.line_start(statement.lineno), end + len(rest)), "")


def _top_line(statement: ast.stmt) -> int:
    """A statement's first line, counting its decorators and the comments that touch it."""
    file, line = file_of(statement), _first_line(statement)
    while line > 1 and file.line(line - 1).lstrip().startswith("#"):
        if line <= 3 and re.match(r"#!|.*coding[:=]", file.line(line - 1)):
            break
        line -= 1
    return line


def _after_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    first = body[0]
    return body[1:] if isinstance(first, ast.Expr) and tree.string_of(first.value) else body


def insert_at_start(function: Function, template: str) -> Edit:
    body = _after_docstring(function.node.body)
    if not body or not starts_line(body[0]):
        raise Decline(f"`{function.name}` is written on one line")
    return _lines(function.file, _top_line(body[0]), template + "\n", indent_of(body[0]))


def add_class_attribute(cls: Class, template: str) -> tuple[Edit, ...]:
    """Add a line above the first method, after any class attributes there."""
    body = []
    for statement in cls.statements():
        body.append(statement)
        if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
            break
    body = _after_docstring(body)
    position = len(body) - 1
    indent = indent_of(body[position])
    if position:
        return (_lines(cls.file, tree.end(body[position - 1])[0] + 1, template + "\n", indent),)
    line = _top_line(body[0])
    return _lines(cls.file, line, template + "\n", indent), _lines(cls.file, line, "\n", "")


def add_method(after: Function, template: str, *holes: ast.AST | str) -> Edit:
    file, indent = after.file, indent_of(after.node)
    line = tree.end(after.node)[0] + 1
    while file.line_start(line) < len(file.text) and re.match(rf"{indent}\s+#", file.line(line)):
        line += 1
    return _lines(file, line, f"\n{template}\n", indent, *holes)


def top_level(node: ast.AST) -> ast.stmt:
    while not isinstance(tree.parent(node), ast.Module):
        node = tree.parent(node)
    assert isinstance(node, ast.stmt)
    return node


def define_above(node: ast.AST, template: str) -> Edit:
    """Add a definition above the top-level statement that holds a node."""
    return _lines(file_of(node), _top_line(top_level(node)), template + "\n\n\n", "")


def hoist(function: ast.FunctionDef, header: str) -> tuple[Edit, ...]:
    """Move a function out of a top-level one, into a class above it that others may share."""
    file, line = file_of(function), _top_line(top_level(function))
    start, end = file.line_start(_top_line(function)), file.line_start(tree.end(function)[0] + 1)
    return (
        _lines(file, line, header + "\n", ""),
        _lines(file, line, "\n_0_\n", "", file.text[start:end].rstrip("\n")),
        _lines(file, line, "\n\n", ""),
        Edit(Span(start, end + blank_lines_at(file, end)), ""),
    )


def add_import(node: ast.AST, template: str) -> Edit:
    """Add an import after the last one of torch above a node, or else after the last of any."""
    file, user = file_of(node), top_level(node)
    imports = [
        statement
        for block in file.blocks
        if block.start < file.span(user).start and not block.name
        for statement in block.load()
        if isinstance(statement, ast.Import | ast.ImportFrom) and statement.lineno < user.lineno
    ]
    if not imports:
        return define_above(node, template)
    last = ([s for s in imports if re.match(r"\w+ torch\b", code(s))] or imports)[-1]
    return _lines(file, tree.end(last)[0] + 1, template + "\n", "")
