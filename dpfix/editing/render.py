"""Makes edits. libcst parses and changes the code at an edit's span, which is then spliced back.

Nothing else is parsed, because libcst is slow and does not always give back the bytes it read.
"""

import ast
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import libcst as cst

from dpfix.analysis.project.files import File
from dpfix.editing import operations as op
from dpfix.findings import Edit, Fix, Operation, Span

_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.List, cst.Dict, cst.DictComp)
_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def apply(text: str, fixes: Iterable[Fix]) -> str:
    edits = _merged(sorted(dict.fromkeys(e for fix in fixes for e in fix.edits), key=_order))
    return _Renderer(text).splice(Span(0, len(text)), edits)


def _order(edit: Edit) -> tuple[int, bool, int, int]:
    """Insertions before changes, the outer before the inner, and a decorator next to its class."""
    (start, end), operation = edit
    is_shared = isinstance(operation, op.Insert) and operation.is_shared
    is_last = isinstance(operation, op.Decorate | op.Import)
    rank = 2 * is_last + is_shared - 2 * isinstance(operation, op.Space)
    return start, end > start, -end, rank


def _merged(edits: list[Edit]) -> list[Edit]:
    found: dict[object, Edit] = {}
    for edit in edits:
        span, operation = edit
        if isinstance(operation, op.Decorate | op.Import):
            key = (span, replace(operation, names=()))
            earlier = getattr(found[key].operation, "names", ()) if key in found else ()
            names = tuple(dict.fromkeys([*earlier, *operation.names]))
            found[key] = Edit(span, replace(operation, names=names))
        elif isinstance(operation, op.Insert) and operation.is_shared:
            found.setdefault(operation.code, edit)
        else:
            found[edit] = edit
    return list(found.values())


class _Restyle(cst.CSTTransformer):
    """Gives new code the file's quotes, and drops its annotations if the file has none."""

    def __init__(self, has_single_quotes: bool, is_typed: bool = True) -> None:
        self._has_single_quotes, self._is_typed = has_single_quotes, is_typed

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        node: cst.CSTNode = updated_node
        quote = "'" if self._has_single_quotes else '"'
        if isinstance(node, cst.SimpleString) and len(node.quote) == 1 and not node.prefix:
            if quote not in node.raw_value:
                node = node.with_changes(value=f"{quote}{node.raw_value}{quote}")
        elif isinstance(node, cst.FormattedString):
            node = node.with_changes(start=f"f{quote}", end=quote)
        if not self._is_typed:
            if isinstance(node, cst.Param):
                equal = _TIGHT if node.default else node.equal
                node = node.with_changes(annotation=None, equal=equal)
            elif isinstance(node, cst.FunctionDef):
                node = node.with_changes(returns=None)
            elif isinstance(node, cst.AnnAssign) and node.value:
                node = cst.Assign([cst.AssignTarget(node.target)], node.value)
        return cast("cst.CSTNodeT", node)


class _Comments(cst.CSTVisitor):
    def __init__(self, node: cst.CSTNode) -> None:
        self.found: Counter[str] = Counter()
        node.visit(self)

    def visit_Comment(self, node: cst.Comment) -> None:
        self.found[node.value] += 1


class _Renderer:
    def __init__(self, text: str) -> None:
        self._file = File("", text)
        self._has_single_quotes = self._file.has_single_quotes()

    def splice(self, span: Span, edits: list[Edit]) -> str:
        """A span of the text with sorted edits made, each after those inside it."""
        text, pieces, at, i = self._file.text, [], span.start, 0
        while i < len(edits):
            edit, first = edits[i], i + 1
            i = first
            while i < len(edits) and edits[i].span.start < edit.span.end:
                if edits[i].span.end > edit.span.end:
                    raise ValueError("two edits overlap")
                i += 1
            code = self.splice(edit.span, edits[first:i])
            pieces += [text[at : edit.span.start], self._changed(code, edit)]
            at = edit.span.end
        return "".join([*pieces, text[at : span.end]])

    def _changed(self, code: str, edit: Edit) -> str:
        match operation := edit.operation:
            case op.Space():
                return operation.text
            case op.Insert(blank_lines=(above, below)):
                lines = self._lines(operation.code, operation.indentation, operation.is_typed)
                if operation.is_mid_line:
                    return lines.lstrip() + operation.indentation.current
                return "\n" * above + lines + "\n" * below
            case op.Import(module, names):
                code = f"from {module} import {', '.join(sorted(names))}"
                return self._lines(code, op.Indentation("", ""))
            case op.Decorate():
                given = [f'"{name}"' for name in operation.names] + [operation.keyword]
                call = self._new(f"{operation.function}({', '.join(filter(None, given))})")
                return operation.indentation.current + _code(cst.Decorator(call))
            case op.IntoCall(method):
                whole = cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine)
                assignment = cst.ensure_type(whole.body[0], cst.Assign)
                member = cst.Attribute(assignment.targets[0].target, cst.Name(method))
                return _code(cst.Call(member, [cst.Arg(assignment.value)]))
            case op.ReplaceStatement():
                comments = _Comments(cst.parse_statement(code)).found
                kept = "".join(f"  {comment}" for comment in comments)
                return self._lines(operation.code, op.Indentation("", "")).rstrip("\n") + kept
        old = _parsed(code)
        new = self._expression(old, operation)
        if lost := _Comments(old).found - _Comments(new).found:
            line = self._file.line(self._file.line_at(edit.span.start))
            new = _with_comments(new, list(lost.elements()), line[: len(line) - len(line.lstrip())])
        return _code(new)

    def _new(self, code: str) -> cst.BaseExpression:
        node = cst.parse_expression(code).visit(_Restyle(self._has_single_quotes))
        assert isinstance(node, cst.BaseExpression)
        return node

    def _lines(self, code: str, indentation: op.Indentation, is_typed: bool = True) -> str:
        module = cst.parse_module(code + "\n").visit(_Restyle(self._has_single_quotes, is_typed))
        lines = module.with_changes(default_indent=indentation.step or " ").code.splitlines(True)
        return "".join(indentation.current + line if line.strip() else line for line in lines)

    def _expression(self, node: cst.BaseExpression, operation: Operation) -> cst.BaseExpression:
        match operation, node:
            case op.Replace(code), _:
                return self._new(code)
            case op.Wrap(function, code), _:
                is_bare = isinstance(node, cst.Tuple | cst.Yield) and not node.lpar
                argument = cst.Arg(_in_parentheses(node) if is_bare else node)
                call = cst.Call(self._new(function), [argument])
                return _with_argument(call, cst.Arg(self._new(code))) if code else call
            case op.Each(name, code), _:
                return cst.ListComp(
                    self._new(code), cst.CompFor(cst.Name(name), _as_receiver(node))
                )
            case op.CallMethod(method, code, test, is_bare), _:
                given = [cst.Arg(self._new(code))] if code else []
                call = cst.Call(cst.Attribute(_as_receiver(node), cst.Name(method)), given)
                if not test:
                    return call
                if _Comments(node).found:  # They are to stand once.
                    node = self._new(ast.unparse(ast.parse(f"({_code(node)})")))
                choice = cst.IfExp(self._new(test), call, _as_receiver(node))
                return choice if is_bare else _in_parentheses(choice)
            case op.AddKeyword(name, code), cst.Call():
                return _with_argument(node, cst.Arg(self._new(code), cst.Name(name), _TIGHT))
            case op.Pair(code, is_bare), _:
                is_open = isinstance(node, cst.Tuple) and not node.lpar
                first = _in_parentheses(node) if is_open else node
                pair = cst.Tuple([cst.Element(first), cst.Element(self._new(code))], [], [])
                return pair if is_bare else _in_parentheses(pair)
            case op.Member(name), _:
                return cst.Attribute(_as_receiver(node), cst.Name(name))
            case op.Rename(name), cst.Attribute():
                return node.with_changes(attr=cst.Name(name))
            case op.MethodToFunction(function), cst.Call(func=cst.Attribute(value=receiver)):
                return cst.Call(self._new(function), [cst.Arg(receiver), *node.args])
            case op.Unless(other, test, is_bare), _:
                choice = cst.IfExp(self._new(test), self._new(other), _as_receiver(node))
                return choice if is_bare else _in_parentheses(choice)
            case op.ConvertFirst(calls), cst.Call():
                return _converted_first(node, calls)
        raise ValueError(f"{operation} does not apply to {_code(node)}")


def _parsed(code: str) -> cst.BaseExpression:
    """Parentheses let an expression span lines, as it did where it stood."""
    node = cst.parse_expression(f"({code})")
    if isinstance(node, cst.GeneratorExp) and len(node.lpar) == 1:
        return node
    is_bare_tuple = isinstance(node, cst.Tuple) and len(node.lpar) == 1
    return node if is_bare_tuple else node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _in_parentheses(node: cst.BaseExpression) -> cst.BaseExpression:
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def _as_receiver(node: cst.BaseExpression) -> cst.BaseExpression:
    is_atom = isinstance(node, (*_ATOMS, cst.BaseString))
    return node if node.lpar or is_atom else _in_parentheses(node)


def _with_argument(call: cst.Call, argument: cst.Arg) -> cst.Call:
    """A call with one argument to a line gets one more line."""
    if not call.args:
        return call.with_changes(args=[argument])
    *others, last = call.args
    comma, end = cst.Comma(whitespace_after=cst.SimpleWhitespace(" ")), last.whitespace_after_arg
    space = cst.ensure_type(others[-1].comma, cst.Comma).whitespace_after if others else None
    if isinstance(space, cst.ParenthesizedWhitespace) and isinstance(last.comma, cst.Comma):
        if isinstance(end, cst.ParenthesizedWhitespace):  # A comment stays with its argument.
            space = space.with_changes(first_line=end.first_line, empty_lines=[])
            comma = cst.Comma(whitespace_after=space)
            end = end.with_changes(first_line=cst.TrailingWhitespace())
    argument = argument.with_changes(comma=last.comma, whitespace_after_arg=end)
    is_open = isinstance(last.value, cst.GeneratorExp) and not last.value.lpar
    value = _in_parentheses(last.value) if is_open else last.value
    last = last.with_changes(
        value=value, comma=comma, whitespace_after_arg=cst.SimpleWhitespace("")
    )
    return call.with_changes(args=[*others, last, argument])


def _converted_first(node: cst.Call, calls: int) -> cst.BaseExpression:
    chain = []
    for _ in range(calls):
        chain.append(node)
        node = cst.ensure_type(cst.ensure_type(node.func, cst.Attribute).value, cst.Call)
    data = next(a for a in node.args if a.keyword is None or a.keyword.value == "data")
    converted = _as_receiver(data.value)
    for call in reversed(chain):
        method = cst.Attribute(converted, cst.ensure_type(call.func, cst.Attribute).attr)
        converted = call.with_changes(func=method, lpar=[], rpar=[])
    args = [a.with_changes(value=converted) if a is data else a for a in node.args]
    return node.with_changes(args=args, lpar=[], rpar=[])


def _with_comments(
    node: cst.BaseExpression, comments: list[str], indent: str
) -> cst.BaseExpression:
    """Keep the comments of replaced code, each on a line of its own, inside parentheses."""
    margin = cst.SimpleWhitespace(indent)
    lines = [cst.EmptyLine(False, margin, cst.Comment(comment)) for comment in comments]
    space = cst.ParenthesizedWhitespace(empty_lines=lines, last_line=margin)
    return node.with_changes(
        lpar=[cst.LeftParen(space), *node.lpar], rpar=[*node.rpar, cst.RightParen()]
    )
