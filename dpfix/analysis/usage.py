"""Who else refers to a function, class or attribute, anywhere in the project."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, Function, Scope, is_self, scope_of
from dpfix.analysis.value import Kind, Value, unique

if TYPE_CHECKING:
    from dpfix.analysis.facts import Facts


class Usage:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._references: dict[Scope, list[ast.expr]] = {}
        self._passed: dict[ast.arg, list[ast.expr]] = {}

    def references(self, target: Function | Class) -> list[ast.expr]:
        """The expressions that name a class or a function that is no method."""
        if target not in self._references:
            self._references[target] = list(self._find_references(target))
        return self._references[target]

    def _find_references(self, target: Function | Class) -> Iterator[ast.expr]:
        if isinstance(target.outer, Function):
            yield from variables.uses(target.node)
            return
        name = target.name
        pattern = re.compile(rf"{name}\b(?<!def {name})(?<!class {name})(?<!\w{name})(?![`\"'])")
        for file in self._facts.corpus.search(name):
            if not self._may_see(file, target):
                continue
            for scope in file.scopes_matching(pattern):
                index = scope.index
                for node in [*index.loads.get(name, []), *index.attributes.get(name, [])]:
                    if self._facts.names.resolve(node) is target:
                        yield node

    def _may_see(self, file: File, target: Function | Class) -> bool:
        """Files that copy a definition of the same name mean their own."""
        own = f"\n{'class' if isinstance(target, Class) else 'def'} {target.name}("
        return file is target.file or own not in file.text

    def outside(self, cls: Class, name: str, *, anywhere: bool = False) -> Iterator[ast.Attribute]:
        """Each `other.name` where `other` is not `self` but may be an instance of the class.

        A receiver of unknown type counts in files that name the class or a relative, and with
        `anywhere` in all files.
        """
        pattern = re.compile(rf"\.{name}\b(?<!\bself\.{name})(?<!super\(\)\.{name})")
        kin = None
        for file in self._facts.corpus.search(f".{name}"):
            if not pattern.search(file.text):
                continue
            kin = kin or self._kin(cls)
            is_near = file is cls.file or any(relative in file.text for relative in kin)
            if not (is_near or anywhere or self._is_unique(cls, name)):
                continue
            for scope in file.scopes_matching(pattern):
                for node in scope.index.attributes.get(name, []):
                    if not is_self(node.value) and self.may_be(node.value, cls):
                        yield node

    def _kin(self, cls: Class) -> list[str]:
        """The names of a class, of its direct heirs, and of what builds it in its own file."""
        holders = [b.name for b in cls.file.blocks if b.name and f"{cls.name}(" in b.text]
        heirs = [name for _, name, _ in self._facts.corpus.heirs(cls.name)]
        return list(dict.fromkeys([cls.name, *holders[:20], *heirs[:20]]))

    def _is_unique(self, cls: Class, name: str) -> bool:
        own = re.compile(rf"self\.{name}\s*[=:,]|def {name}\(")
        files = self._facts.corpus.search(f".{name}")
        return len(files) < 20 and all(f is cls.file or not own.search(f.text) for f in files)

    def may_be(self, receiver: ast.expr, cls: Class) -> bool:
        return any(
            self.is_instance(value, cls)
            or (value.kind is Kind.UNKNOWN and not value.ref)
            or (value.kind is Kind.MODULE and value.ref in (None, "torch.nn.Module"))
            for value in self._facts.values.of(receiver)
        )

    def is_instance(self, value: Value, cls: Class) -> bool:
        return (
            value.kind in (Kind.MODULE, Kind.OBJECT)
            and isinstance(value.ref, Class)
            and self._facts.classes.are_related(value.ref, cls)
        )

    def method_references(self, method: Function) -> Iterator[ast.expr]:
        """Mentions of a method: through `self`, by name in a `getattr`, then on other objects."""
        cls, name, classes = method.owner, method.name, self._facts.classes
        assert cls
        for member in classes.family(cls, name):
            for node in member.own_attributes(name):
                is_super = isinstance(node.value, ast.Call)
                found = classes.method(member, name, inherited=is_super)
                is_heir = cls in classes.lineage(member)
                if tree.is_load(node) and (found is method if is_heir else not is_super):
                    yield node
        yield from self._dynamic_references(cls, name)
        is_ambiguous = name in torchlib.TENSOR_ATTRIBUTES or method.is_property
        for node in self.outside(cls, name, anywhere=not is_ambiguous):
            receivers = self._facts.values.of(node.value)
            if any(
                self.is_instance(value, cls) or (value.is_member and not is_ambiguous)
                for value in receivers
            ):
                yield node

    def _dynamic_references(self, cls: Class, name: str) -> Iterator[ast.expr]:
        for member in self._facts.classes.lineage(cls):
            for call in member.calls("getattr") if "getattr(self" in member.text else []:
                if len(call.args) > 1 and is_self(call.args[0]):
                    spellings = [value.node for value in self._facts.values.of(call.args[1])]
                    if any(_may_spell(spelling, name, cls) for spelling in spellings):
                        yield call

    def calls(self, function: Function) -> Iterator[ast.Call]:
        """The calls that run a function. Those of `__init__` construct its class or an heir."""
        cls = function.owner if isinstance(function.outer, Class) else None
        if not cls:
            mentions: Iterator[ast.expr] = iter(self.references(function))
        elif function.name == "__init__":
            mentions = self._constructions(cls, function)
        else:
            mentions = self.method_references(function)
        return filter(None, map(tree.call_of, mentions))

    def _constructions(self, cls: Class, init: Function) -> Iterator[ast.expr]:
        classes = self._facts.classes
        yield from self.references(cls)
        for heir in classes.descendants(cls):
            if classes.method(heir, "__init__") is init:
                yield from self.references(heir)
            elif classes.method(heir, "__init__", inherited=True) is init:
                yield from heir.own_attributes("__init__")

    def passed(self, parameter: ast.arg) -> list[ast.expr]:
        """The arguments that the project passes for a parameter."""
        function = scope_of(parameter)
        if parameter not in self._passed and isinstance(function, Function):
            found = self._passed[parameter] = []
            for call in self.calls(function):
                if function.node.args.vararg is parameter:
                    found += call.args[len(function.positional) - bool(function.receiver) :]
                elif argument := function.bind(call).get(parameter):
                    found.append(argument)
        return self._passed.get(parameter, [])

    def from_callers(self, value: Value, hops: int = 3) -> list[Value]:
        """For a parameter, or what is inside one, the values that callers give it."""
        if not isinstance(value.node, ast.arg) or value.is_member or not hops:
            return [value]
        contents, found = self._facts.contents, []
        is_packed = tree.field_of(value.node) == "vararg"
        for argument in self.passed(value.node):
            is_spread = isinstance(argument, ast.Starred)
            source = argument.value if isinstance(argument, ast.Starred) else argument
            given = self._facts.values.of(source)
            if is_packed and not value.depth:
                return [value]
            for _ in range(value.depth - (is_packed and not is_spread)):
                given = [item for whole in given for item in contents.items(whole)]
            found += [deeper for each in given for deeper in self.from_callers(each, hops - 1)]
        return unique(found) or [value]


def _may_spell(spelling: ast.AST, name: str, cls: Class) -> bool:
    """Whether a string expression may give a method's name."""
    if isinstance(spelling, ast.Constant):
        return spelling.value in (name, mangled(name, cls))
    first = min(tree.find_all(spelling, ast.Constant), key=tree.start, default=None)
    prefix = re.split("[{%]", tree.string_of(first) or "")[0]
    is_built = isinstance(spelling, ast.JoinedStr | ast.BinOp) or tree.last_name(spelling) == "format"
    return is_built and len(prefix) > 1 and name.startswith(prefix)


def mangled(name: str, cls: Class) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.name.lstrip('_')}{name}" if is_private else name
