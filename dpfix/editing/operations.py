"""The changes that a fix can make, as plain data. `render` carries them out with libcst."""

from dataclasses import dataclass

from dpfix.findings import Operation


@dataclass(frozen=True)
class Replace(Operation):
    """Put another expression in the place of one."""

    code: str


@dataclass(frozen=True)
class Wrap(Operation):
    """`value` becomes `function(value)`, or `function(value, argument)`."""

    function: str
    argument: str = ""


@dataclass(frozen=True)
class Each(Operation):
    """`value` becomes `[code for name in value]`."""

    name: str
    code: str


@dataclass(frozen=True)
class AddKeyword(Operation):
    """`function(arguments)` becomes `function(arguments, name=code)`."""

    name: str
    code: str


@dataclass(frozen=True)
class Pair(Operation):
    """`value` becomes `(value, code)`."""

    code: str
    is_bare: bool = False
    """Whether the pair needs no parentheses where it stands."""


@dataclass(frozen=True)
class CallMethod(Operation):
    """`value` becomes `value.method(argument)`, or that `if test else value`."""

    method: str
    argument: str = ""
    test: str = ""
    is_bare: bool = False
    """Whether the choice needs no parentheses where it stands."""


@dataclass(frozen=True)
class Member(Operation):
    """`value` becomes `value.name`."""

    name: str


@dataclass(frozen=True)
class IntoCall(Operation):
    """The statement `target = value` becomes `target.method(value)`."""

    method: str


@dataclass(frozen=True)
class Rename(Operation):
    """`value.old` becomes `value.name`."""

    name: str


@dataclass(frozen=True)
class MethodToFunction(Operation):
    """`value.method(arguments)` becomes `function(value, arguments)`."""

    function: str


@dataclass(frozen=True)
class ConvertFirst(Operation):
    """`make(data).to(device)` becomes `make(data.to(device))`, for a number of chained calls."""

    calls: int


@dataclass(frozen=True)
class Unless(Operation):
    """`value` becomes `other if test else value`."""

    other: str
    test: str
    is_bare: bool = True
    """Whether the choice needs no parentheses where it stands."""


@dataclass(frozen=True)
class Indentation:
    current: str
    step: str


@dataclass(frozen=True)
class ReplaceStatement(Operation):
    code: str


@dataclass(frozen=True)
class Insert(Operation):
    """Add whole lines. What several fixes share is added once, at the first of their places."""

    code: str
    indentation: Indentation
    blank_lines: tuple[int, int] = (0, 0)
    """Above and below."""
    is_shared: bool = False
    is_typed: bool = True
    """False leaves out its annotations."""
    is_mid_line: bool = False
    """It starts where a statement did, after the indentation."""


@dataclass(frozen=True)
class Decorate(Operation):
    """Add a decorator that takes names. Those that differ only in their names become one."""

    function: str
    names: tuple[str, ...]
    keyword: str
    indentation: Indentation


@dataclass(frozen=True)
class Import(Operation):
    """Import helpers, and see that their module has them. Those of one module become one line."""

    module: str
    names: tuple[str, ...]
    path: str


@dataclass(frozen=True)
class Space(Operation):
    """Replace what stands between statements."""

    text: str
