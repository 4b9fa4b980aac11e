"""A form of a fix: the uses of a value that it keeps or adapts. Any other use rules it out."""

import ast
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.vocabulary import Attribute, How, Pattern, Search, Use
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import Class, file_of
from dpfix.editing import edits
from dpfix.findings import Edit, Fix, Operation

Subject = TypeVar("Subject")
Found = TypeVar("Found")
Adapter = Callable[[Facts, Subject, Use], Iterable[Edit]]


class Decline(Exception):
    """The contract would not hold. The message says why."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Decline(reason)


def needed(value: Found | None, reason: str) -> Found:
    """Like `require`, for something that is used afterwards."""
    if not value:
        raise Decline(reason)
    return value


def unused_attribute(facts: Facts, cls: Class, name: str) -> str:
    is_taken = any(facts.certain.accesses(Attribute(cls, name), Search.PROJECT))
    require(not is_taken, f"the name `{name}` may be taken")
    return name


@dataclass(frozen=True)
class Form(Generic[Subject]):
    name: str
    """Completes "..., which ... would not keep"."""
    build: Callable[[Facts, Subject], Fix]
    uses: Callable[[Facts, Subject], Iterable[Use]] = lambda facts, subject: ()
    """Everything that the change could affect, less what `build` itself rewrites."""
    keeps: Collection[Pattern] = ()
    adapts: Mapping[Pattern, Adapter[Subject]] = field(default_factory=dict)
    is_inert: bool = False
    """Whether it changes nothing on one device by construction, whatever the uses are."""
    changes: str = ""
    """For an unsafe fix, what it changes on one device."""

    def plan(self, facts: Facts, subject: Subject) -> Fix:
        """The fix, if it accounts for every use. Raises `Decline` if not."""
        fix, adapted = self.build(facts, subject), list[Edit]()
        for use in self.uses(facts, subject):
            if adapt := self.adapts.get((use.how, use.name)) or self.adapts.get(use.how):
                adapted += adapt(facts, subject, use)
            else:
                account([use], self.keeps, self.name)
        made = tuple(dict.fromkeys([*fix.edits, *adapted]))
        return replace(fix, edits=made, is_inert=self.is_inert, changes=self.changes)


def account(uses: Iterable[Use], keeps: Collection[Pattern], name: str) -> None:
    """Decline unless each use is one that a change keeps."""
    for use in uses:
        if use.how not in keeps and (use.how, use.name) not in keeps:
            raise Decline(_reason(use, name))


def _reason(use: Use, name: str) -> str:
    if isinstance(use.node, syntax.Unseen):
        return use.node.why
    detail = f" (`{use.name}`)" if use.name and isinstance(use.at, ast.Call | ast.Attribute) else ""
    consequence = "" if use.how in (How.ESCAPE, How.RETURN) else f", which {name} would not keep"
    return f"{where(use.node)} {use.how.value}{detail}{consequence}"


def change(facts: Facts, node: ast.AST, operation: Operation) -> Edit:
    """An edit of an expression that this fix may touch."""
    require(file_of(node) is facts.module.file, f"{where(node)} would have to change too")
    is_quoted = any(isinstance(outer, ast.JoinedStr) for outer in syntax.outward(node))
    require(not is_quoted, f"{where(node)} would have to change inside an f-string")
    return edits.change(node, operation)


def brief(node: ast.AST) -> str:
    """A node's code, short enough for a message, and the same however it is laid out."""
    text = " ".join(ast.unparse(node).split())
    return text if len(text) <= 40 else text[:37] + "..."


def where(node: ast.AST) -> str:
    return f"{os.path.basename(file_of(node).path)}:{syntax.start(node)[0]}"
