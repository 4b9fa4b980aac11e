"""Places operations in a file: on an expression, beside a statement, or in a class."""

import ast

from dpfix.analysis.project import syntax
from dpfix.analysis.project.files import File
from dpfix.analysis.project.scopes import Class, file_of
from dpfix.editing import operations as op
from dpfix.findings import Edit, Operation, Span


def change(node: ast.AST, operation: Operation) -> Edit:
    file = file_of(node)
    start, end = file.span(node)
    is_grouped = isinstance(node, ast.BinOp) and isinstance(
        syntax.parent(node), ast.BinOp | ast.Attribute
    )
    if is_grouped and file.text[start - 1] + file.text[end : end + 1] == "()":
        start, end = start - 1, end + 1  # `(a + b).to(d)` needs no second pair.
    return Edit(Span(start, end), operation)


def block_of(statement: ast.stmt) -> list[ast.stmt]:
    block: list[ast.stmt] = getattr(syntax.parent(statement), syntax.field_of(statement))
    return block


def following(statement: ast.stmt) -> ast.stmt | None:
    block = block_of(statement)
    return next(iter(block[block.index(statement) + 1 :]), None)


def top_level(node: ast.AST) -> ast.stmt:
    while not isinstance(syntax.parent(node), ast.Module):
        node = syntax.parent(node)
    assert isinstance(node, ast.stmt)
    return node


def _margin(file: File, line: int) -> str:
    text = file.line(line).lstrip("\f")
    return text[: len(text) - len(text.lstrip(" \t"))]


def _starts_line(statement: ast.stmt) -> bool:
    """Whether a statement is the first of its logical line."""
    file = file_of(statement)
    before = file.text[file.line_start(statement.lineno) : file.span(statement).start]
    above = file.line(statement.lineno - 1) if statement.lineno > 1 else ""
    is_continued = above.endswith("\\") and statement.lineno - 1 not in file.comments
    return not before.strip() and not is_continued


def _step(node: ast.AST) -> str:
    """One level of indentation, as the file writes it."""
    file, top = file_of(node), top_level(node)
    for statement in [top, *block_of(top)]:
        body = getattr(statement, "body", None)
        if body and _starts_line(body[0]) and (margin := _margin(file, body[0].lineno)):
            return margin
    return "    "


def indentation(statement: ast.stmt) -> op.Indentation:
    """That of a statement, once it has a line of its own."""
    first, step = block_of(statement)[0], _step(statement)
    if _starts_line(first):
        return op.Indentation(_margin(file_of(first), first.lineno), step)
    header = syntax.parent(first)
    outer = header if isinstance(header, ast.stmt) else syntax.parent(header)
    assert isinstance(outer, ast.stmt)
    depth = 1 + isinstance(header, ast.match_case)
    return op.Indentation(_margin(file_of(outer), outer.lineno) + step * depth, step)


def own_lines(statement: ast.stmt) -> list[Edit]:
    """Give each statement of a block a line of its own, if this one shares its line."""
    if _starts_line(statement) and _starts_line(following(statement) or statement):
        return []
    file, found = file_of(statement), []
    for each in (each for each in block_of(statement) if not _starts_line(each)):
        start = file.span(each).start
        gap = Span(len(file.text[:start].rstrip(" \t;\\\n")), start)
        found.append(Edit(gap, op.Space("\n" + indentation(each).current)))
    return found


def _at_line(file: File, line: int, operation: Operation) -> Edit:
    at = file.line_start(line)
    return Edit(Span(at, at), operation)


def insert_after(
    statement: ast.stmt, code: str, blank_lines: tuple[int, int] = (0, 0)
) -> list[Edit]:
    if (after := following(statement)) and not _starts_line(after):
        return insert_before(after, code)
    insert = op.Insert(code, indentation(statement), blank_lines)
    return [*own_lines(statement), _at_line(file_of(statement), _last_line(statement) + 1, insert)]


def _last_line(statement: ast.stmt) -> int:
    file, line = file_of(statement), syntax.end(statement)[0]
    while file.line(line).endswith("\\") and line not in file.comments:
        line += 1
    return line


def insert_before(statement: ast.stmt, code: str) -> list[Edit]:
    """The new lines take the statement's place on its line, and push it down."""
    at, margins = file_of(statement).span(statement).start, indentation(statement)
    if decorators := getattr(statement, "decorator_list", None):
        return [_at_line(file_of(statement), decorators[0].lineno, op.Insert(code, margins))]
    return [*own_lines(statement), Edit(Span(at, at), op.Insert(code, margins, is_mid_line=True))]


def insert_above(statement: ast.stmt, insert: op.Insert | op.Import) -> Edit:
    """Insert above a top-level statement, its decorators and the comments that touch it."""
    file = file_of(statement)
    while not _starts_line(statement):
        statement = block_of(statement)[block_of(statement).index(statement) - 1]
    line = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    while getattr(statement, "decorator_list", None) and not file.line(line).startswith("@"):
        line -= 1
    is_block = isinstance(insert, op.Insert) and insert.blank_lines[1]
    while is_block and line > 3 and file.line(line - 1) == file.comments.get(line - 1):
        line -= 1
    return _at_line(file, line, insert)


def add_class_attributes(cls: Class, code: str) -> list[Edit]:
    first = cls.node.body[0]
    if ast.get_docstring(cls.node) is not None:
        return insert_after(first, code, (1, 0))
    line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
    return [_at_line(cls.file, line, op.Insert(code, indentation(first), (0, 1)))]


def decorate(cls: Class, function: str, name: str, keyword: str) -> Edit:
    decorator = op.Decorate(function, (name,), keyword, indentation(cls.node))
    return _at_line(cls.file, cls.node.lineno, decorator)


def remove(statement: ast.stmt) -> list[Edit]:
    """Delete a statement. One that shares its line or has a comment leaves a `pass`."""
    file, (line, last) = file_of(statement), (statement.lineno, _last_line(statement))
    has_comment = any(each in file.comments for each in range(line, last + 1))
    if own_lines(statement) or has_comment or len(block_of(statement)) == 1:
        return [change(statement, op.ReplaceStatement("pass"))]
    return [Edit(Span(file.line_start(line), file.line_start(last + 1)), op.Space(""))]
