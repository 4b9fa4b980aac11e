"""The same program, laid out in other ways. Each function keeps the syntax tree."""

import ast
import io
import itertools
import tokenize

_OPENING, _CLOSING = "([{", ")]}"
_BETWEEN_TOKENS = (
    tokenize.INDENT,
    tokenize.DEDENT,
    tokenize.NEWLINE,
    tokenize.NL,
    tokenize.COMMENT,
)
_MISLEADING = (
    "# no_grad torch.jit.trace(self) self.layers = nn.ModuleList([]) def f(self): class A(B): "
    "''' \" .eval() pretrained requires_grad = False __dict__ type(m) == device_map ("
)


def _with_gaps(text, gap):
    """Put `gap(token, next token, depth in brackets)` after each token that may be followed so."""
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    lines, depth, quoted, found = text.splitlines(keepends=True), 0, 0, []
    for token, following in itertools.pairwise(tokens):
        name = tokenize.tok_name[token.type]
        quoted += (name == "FSTRING_START") - (name == "FSTRING_END")
        if token.type == tokenize.OP:
            depth += (token.string in _OPENING) - (token.string in _CLOSING)
        if (
            not quoted
            and token.type not in _BETWEEN_TOKENS
            and following.type not in _BETWEEN_TOKENS
        ):
            found.append((token.end, gap(token.string, following.string, depth)))
    for (row, column), filler in reversed(found):
        lines[row - 1] = lines[row - 1][:column] + filler + lines[row - 1][column:]
    return "".join(lines)


def narrow(text):
    """As a formatter would with very short lines."""
    return _with_gaps(
        text,
        lambda token, after, depth: (
            ("\n" + " " * 12) * (depth > 0 and (token in "([{," or after in _CLOSING))
        ),
    )


def spaced(text):
    return _with_gaps(text, lambda token, after, depth: "  ")


def unindented(text):
    """Continuation lines start at the margin, after brackets and after backslashes."""
    return _with_gaps(text, lambda token, after, depth: "\n" if depth else "\\\n" * (token == "="))


def commented(text):
    """Comments with words that look like code, inside brackets and at the ends of lines."""
    inside = _with_gaps(
        text, lambda token, after, depth: f"  {_MISLEADING}\n" * (depth > 0 and token in "(,")
    )
    ends = {
        t.start[0]
        for t in tokenize.generate_tokens(io.StringIO(inside).readline)
        if t.type == tokenize.NEWLINE
    }
    lines = enumerate(inside.splitlines(), 1)
    return "".join(
        f"{line}  {_MISLEADING}\n" if number in ends else line + "\n" for number, line in lines
    )


LAYOUTS = [narrow, spaced, unindented, commented]


def tree_of(text):
    return ast.dump(ast.parse(text))


def is_python(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
