"""Lifts a lambda, partial or child's method out of a constructor, into a method of the class."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace

from dpfix.analysis import closures, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.names import local_definitions
from dpfix.analysis.scopes import (
    Class,
    Function,
    code,
    default_of,
    file_of,
    is_self,
    scope_for,
    scope_of,
)
from dpfix.analysis.value import Kind, has, only
from dpfix.findings import Edit, Span
from dpfix.rewriting import edits
from dpfix.rewriting.assignments import method_holding
from dpfix.rewriting.edits import Decline, brief
from dpfix.rewriting.support import unused_attribute


@dataclass
class Lifted:
    signature: str
    """The parameters after `self`."""
    body: str
    """The method's statements. Lines after the first are indented already."""
    kept: dict[str, str] = field(default_factory=dict)
    """The attributes that keep values from construction time, each with the code of its value."""
    removals: tuple[Edit, ...] = ()
    captures: bool = False
    """Whether it used local variables, which are now read from the module."""

    def keeping(self, function: Function) -> list[str]:
        """The statements that store the kept values."""
        return [
            f"{function.positional[0].arg}.{name} = {value}" for name, value in self.kept.items()
        ]

    def define(self, name: str, after: Function) -> list[Edit]:
        parameters = ", ".join(filter(None, [after.positional[0].arg, self.signature]))
        return [
            *self.removals,
            edits.add_method(after, f"def {name}(_0_):\n    _1_", parameters, self.body),
        ]


def lift(facts: Facts, attribute: Attribute, node: ast.expr, prefix: str) -> Lifted:
    lifter = _Lifter(facts, attribute, node, prefix)
    return replace(lifter.lift(), captures=bool(lifter.swaps))


def as_method(
    facts: Facts, attribute: Attribute, node: ast.expr, number: int
) -> tuple[str, Lifted]:
    """Lift a callable into a new private method, and name that."""
    cls = attribute.cls
    name = f"_{attribute.name.strip('_')}_{number}"
    if any(scope_of(store).owner is not cls for store in attribute.stores):
        name = f"_{cls.name.strip('_').lower()}{name}"
    name = unused_attribute(facts, cls, name)
    return name, lift(facts, attribute, node, name)


def replaced_parts(facts: Facts, cls: Class, path: str) -> list[ast.Attribute]:
    """The reads of a child that only serve to assign a part of it on the way to `self.path`."""
    return [read for read in facts.attribute(cls, _head(path)).reads if _replaces(read, path)]


def _head(path: str) -> str:
    return path.partition(".")[0].partition("[")[0]


def _replaces(read: ast.expr, path: str) -> bool:
    while isinstance(outer := tree.parent(read), ast.Attribute | ast.Subscript):
        read = outer
    written = ast.unparse(read).partition(".")[2]
    is_on_way = path.startswith(written) or ("[" in path and isinstance(read, ast.Subscript))
    return is_on_way and not tree.is_load(read)


def _copier_for(argument: ast.expr) -> str:
    """A partial copies what is spread into it."""
    outer = tree.parent(argument)
    if isinstance(outer, ast.keyword) and outer.arg is None:
        return "dict"
    return "tuple" if isinstance(outer, ast.Starred) else ""


class _Lifter:
    def __init__(self, facts: Facts, attribute: Attribute, node: ast.expr, prefix: str) -> None:
        self._facts, self._cls, self._node, self._prefix = facts, attribute.cls, node, prefix
        self._name = attribute.name
        self.swaps: dict[ast.AST, str] = {}
        self._kept: dict[str, str] = {}
        self._method = method_holding(node)
        self._self = self._method.positional[0].arg

    def lift(self) -> Lifted:
        node = self._node
        if edits.has_comment(node):
            raise Decline("the rewrite would lose a comment")
        if any(tree.last_name(call) == "super" for call in tree.find_all(node, ast.Call)):
            raise Decline("it goes through `super()`")
        if isinstance(node, ast.Lambda):
            return self._lift_lambda(node)
        definitions = variables.definitions(node) if isinstance(node, ast.Name) else []
        if len(definitions) == 1 and isinstance(definitions[0], ast.FunctionDef):
            return self._lift_function(definitions[0])
        if isinstance(node, ast.Attribute):
            self._evaluate_later(node)
        elif isinstance(node, ast.Call) and tree.last_name(node) == "partial":
            root = tree.root_of(node.func)
            if isinstance(root, ast.Name) and local_definitions(root):
                raise Decline("`partial` is imported inside the function")
            for argument in tree.arguments(node):
                self._evaluate_later(
                    argument.value if isinstance(argument, ast.Starred) else argument
                )
        else:
            raise Decline(f"`{brief(node)}` makes the callable out of dpfix's sight")
        return Lifted(
            "*args, **kwargs", f"return {self._expression(node)}(*args, **kwargs)", self._kept
        )

    def _lift_lambda(self, node: ast.Lambda) -> Lifted:
        self._swap_captured(node)
        file = file_of(node)
        start = file.span(node).start + len("lambda")
        header = file.text[start : file.span(node.body).start].rpartition(":")[0].strip()
        body = self._expression(node.body)
        needs_brackets = "\n" in body and not isinstance(node.body, ast.Call | ast.List)
        return Lifted(
            header, f"return ({body})" if needs_brackets else f"return {body}", self._kept
        )

    def _lift_function(self, node: ast.FunctionDef) -> Lifted:
        file, function = file_of(node), scope_for(node)
        is_beside = scope_of(node) is scope_of(self._node)
        is_shared = variables.uses(node) != [self._node] or not is_beside
        if is_shared or node.decorator_list or "nonlocal " in function.text:
            raise Decline(f"`{node.name}` is decorated, used elsewhere, or changes a variable")
        is_whole_block = getattr(tree.parent(node), tree.field_of(node)) == [node]
        parameters = None if is_whole_block else edits.written_parameters(node)
        strings = [n for n in tree.find_all(node, ast.Constant) if n.lineno != n.end_lineno]
        if parameters is None or strings or "super(" in function.text:
            raise Decline(f"`{node.name}` cannot be moved as it is written")
        self._swap_captured(node)
        first, last = file.line_start(node.lineno + 1), file.line_start(tree.end(node)[0] + 1)
        body = self._moved(Span(first, last), edits.indent_of(node.body[0])).strip()
        above = file.text[: file.line_start(node.lineno)]
        below = edits.blank_lines_at(file, last)
        removal = Edit(Span(len(above.rstrip("\n")) + 1, last + below), "")
        return Lifted(parameters, body, self._kept, (removal,))

    def _swap_captured(self, node: ast.Lambda | ast.FunctionDef) -> None:
        captured = closures.captured(node)
        defaults = [default for default in node.args.defaults + node.args.kw_defaults if default]
        if any(tree.find_all(default, ast.Name) for default in defaults):
            raise Decline("it binds a value through a default argument")
        if any(argument.arg == self._self for argument in tree.find_all(node, ast.arg)):
            raise Decline(f"it has its own `{self._self}`")
        for name in (name for name in captured if not is_self(name)):
            self._check_captured(name, node)
            self.swaps[name] = self._member(name) or self._keep(name, name.id)

    def _check_captured(self, name: ast.Name, closure: ast.AST) -> None:
        site = self._node
        bindings = [b for b in scope_of(site).bindings(name.id) if not tree.is_inside(b, closure)]
        if any(tree.start(b) > tree.start(site) or tree.share_a_loop(b, site) for b in bindings):
            raise Decline(f"`{name.id}` changes after it is captured")
        is_embedded = tree.enclosing(name, ast.JoinedStr) or tree.enclosing(name, ast.arguments)
        if is_embedded or not bindings:
            raise Decline(f"`{name.id}` cannot be replaced where it stands")

    def _evaluate_later(self, node: ast.expr) -> None:
        """Parts of the module are read anew on each call. Other values are kept as they were."""
        root = tree.root_of(node)
        names = tree.find_all(node, ast.Name)
        if is_self(node) or not names:
            return
        if not self._facts.closures.is_state(node):
            if not self._is_fixed_global(node):
                outer = tree.parent(node)
                label = getattr(outer, "arg", None) or tree.last_name(node) or "argument"
                self.swaps[node] = self._keep(node, label)
        elif names != [root] or not isinstance(root, ast.Name):
            raise Decline(f"`{brief(node)}` is computed once, when the callable is made")
        elif is_self(root):
            self._check_stable(ast.unparse(node).partition(".")[2])
        elif member := self._member(root):
            self.swaps[root] = member
        else:
            raise Decline(f"`{root.id}` is not registered on the module")

    def _is_fixed_global(self, node: ast.expr) -> bool:
        """A function, a class or a part of torch. Any other global may be changed later."""
        names, values = tree.find_all(node, ast.Name), self._facts.values.of(node)
        if any(local_definitions(name) or name.id in ("args", "kwargs") for name in names):
            return False
        is_callee = node in getattr(self._node, "args", [])[:1] and only(values, Kind.UNKNOWN)
        return names == [tree.root_of(node)] and (
            is_callee or only(values, Kind.FUNCTION, Kind.CLASS)
        )

    def _member(self, name: ast.Name) -> str | None:
        path = self._facts.closures.registered_as(name)
        if path:
            self._check_stable(path)
            return f"{self._self}.{path}"
        if self._facts.closures.is_state(name):
            raise Decline(f"`{name.id}` is not registered on the module")
        return None

    def _check_stable(self, path: str) -> None:
        """What is read from `self` on each call must be what was read once."""
        name = _head(path)
        attribute = self._facts.attribute(self._cls, name)
        is_method = any(isinstance(binding, tree.Def) for binding in attribute.class_bindings)
        stores = attribute.stores + replaced_parts(self._facts, self._cls, path)
        is_replaced = any(is_method or self._may_run_later(store) for store in stores)
        is_set_outside = self._facts.usage.is_set_outside(self._cls, name)
        if is_replaced or is_set_outside or attribute.is_deleted or name == self._name:
            raise Decline(f"`{name}` is assigned again after the callable captures it")

    def _may_run_later(self, store: ast.Attribute) -> bool:
        scope = scope_of(store)
        if not self._facts.reach.is_constructor(scope) or scope.owner is not self._cls:
            return True
        if scope is scope_of(self._node):
            return tree.start(store) > tree.start(self._node)
        first, then = self._in_constructor(store), self._in_constructor(self._node)
        return not (first and then and max(first) < min(then))

    def _in_constructor(self, node: ast.AST) -> list[tuple[int, int]]:
        """Where `__init__` runs a node, itself or through a helper; empty if by a longer way."""
        scope = scope_of(node)
        is_direct = scope.name == "__init__"
        places = [node] if is_direct else [*self._facts.attribute(self._cls, scope.name).reads]
        is_known = all(scope_of(place) is self._cls.method("__init__") for place in places)
        return [tree.start(place) for place in places] if is_known else []

    def _keep(self, node: ast.expr, label: str) -> str:
        values = self._facts.values.of(node)
        if has(values, Kind.TENSOR, Kind.MODULE):
            raise Decline(f"it also captures `{brief(node)}`, which is not registered")
        bindings = local_definitions(node) if isinstance(node, ast.Name) else []
        if any(isinstance(binding, ast.alias | tree.Def | ast.ClassDef) for binding in bindings):
            raise Decline(f"it captures `{brief(node)}`, which exists only in the constructor")
        if bindings and self._may_be_unbound(bindings):
            raise Decline(f"`{brief(node)}` may not be set when the callable is made")
        name = unused_attribute(self._facts, self._cls, f"{self._prefix}_{label.strip('_')}")
        copier = _copier_for(node) if isinstance(self._node, ast.Call) else ""
        # A value that could be a module or parameter is boxed, or it would add checkpoint keys.
        is_boxed = has(values, Kind.UNKNOWN) and not (copier or self._is_a_setting(node, bindings))
        value = f"{copier}({code(node)})" if copier else code(node)
        value = f"({value},)" if is_boxed else value
        while self._kept.setdefault(name, value) != value:
            name += "_"
        return f"{self._self}.{name}" + "[0]" * is_boxed

    def _may_be_unbound(self, bindings: list[ast.AST]) -> bool:
        """The kept value is read at once, even where the original never came to read it."""
        statement = tree.statement_of(self._node)
        is_read_anyway = isinstance(self._node, ast.Call) and tree.runs_whenever(
            self._node, statement
        )
        return not (is_read_anyway or variables.is_always_set(bindings, statement))

    def _is_a_setting(self, node: ast.expr, bindings: list[ast.AST]) -> bool:
        if isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp):
            return True
        return bool(bindings) and all(
            isinstance(default := default_of(binding), ast.Constant | ast.UnaryOp)
            and not tree.is_none(default)
            for binding in bindings
        )

    def _expression(self, node: ast.expr) -> str:
        return self._moved(file_of(node).span(node), edits.indent_of(tree.statement_of(node)))

    def _moved(self, span: Span, indent: str) -> str:
        """Some code with the swaps made, and its later lines at the depth of a method's body."""
        file = file_of(self._node)
        at, pieces = span.start, []
        for old in sorted(self.swaps, key=tree.start):
            pieces += [file.text[at : file.span(old).start], self.swaps[old]]
            at = file.span(old).end
        text = "".join([*pieces, file.text[at : span.end]])
        is_expression = isinstance(self._node, ast.Lambda | ast.Call)
        has_long_string = is_expression and ('"""' in text or "'''" in text)
        new = edits.indent_of(self._method.node.body[-1])
        return text if has_long_string else text.replace("\n" + indent, "\n" + new)
