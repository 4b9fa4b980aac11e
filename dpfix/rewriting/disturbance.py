"""Declines to register weights where other code would then treat them differently."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dpfix.analysis import torchlib, tree, variables
from dpfix.analysis.attributes import Attribute
from dpfix.analysis.facts import Facts
from dpfix.analysis.files import File
from dpfix.analysis.scopes import Class, code, is_self, scope_of
from dpfix.analysis.value import Kind, Value, has
from dpfix.rewriting.edits import Decline, where

CHANGES_IN_PLACE = ("pop", "remove", "reverse", "sort", "clear")
PRETRAINED = re.compile(r"(?i)pretrained|\bload|_load|weights\s*=|\bhub\b|checkpoint")
_FROZEN = re.compile(r"\.eval\(|requires_grad_?\s*[(=]\s*False|\.train\(False|(?i:freeze)")
_INITIALISES = re.compile(
    r"\binit\.|_init\w*\(|\.(weight|bias|data)(\.data)?(\.\w+_\(|\s*=[^=]|\[)|load_state"
)
_MODULE_VISITS = ("apply", "modules", "named_modules", "children", "named_children")


def is_before_base_init(node: ast.AST) -> bool:
    calls = scope_of(node).index.attributes.get("__init__", [])
    return bool(calls) and all(tree.start(call) > tree.start(node) for call in calls)


def check_can_register(facts: Facts, store: ast.Attribute) -> None:
    """At an assignment, the instance must be a Module that is ready to take children."""
    scope, classes = scope_of(store), facts.classes
    is_helper = scope.owner and scope.name != "__init__"
    callers = facts.attribute(scope.owner, scope.name).reads if scope.owner and is_helper else []
    if any(map(is_before_base_init, [store, *callers])):
        raise Decline("it is assigned before `super().__init__()`")
    for heir in classes.descendants(scope.owner, ".__init__(self") if scope.owner else []:
        if len(calls := heir.calls("__init__")) > 1 and not tree.exclude_each_other(*calls[:2]):
            raise Decline(f"{where(calls[1])} may set the module up anew, and drop what it has")
    if (cls := scope.owner) and not classes.inherits_module(cls):
        is_built = any(map(tree.call_of, facts.usage.references(cls)))
        if (
            is_built
            or scope.name == "__init__"
            or not all(map(classes.is_module, classes.descendants(cls)))
        ):
            raise Decline(f"`{cls.name}` is a mixin, and may not be a Module at that point")


def check_layers(facts: Facts, attribute: Attribute, leaves: list[Value]) -> None:
    """Check the modules or parameters of a plain container."""
    cls = attribute.cls
    bases = map(torchlib.nn_name, facts.classes.outside_bases(cls))
    if base := next((base for base in bases if base in torchlib.MODULE_CONTAINERS), None):
        raise Decline(f"the class is an `nn.{base}`, whose children are its elements")
    made = [each.via or each.node for leaf in leaves for each in (leaf, leaf.part_of) if each]
    touches = _touches(facts, attribute, made)
    _check_unshared(facts, cls, made, touches)
    makers = [facts.values.callee(node) for node in made if isinstance(node, ast.Call)]
    handling = "\n".join(map(code, dict.fromkeys(map(tree.statement_of, touches))))
    handling += "".join(maker.text for maker in makers if maker)
    if _FROZEN.search(handling):
        raise Decline("they look hidden on purpose, to stay out of training and checkpoints")
    if re.search(r"\.(named_)?parameters\(|\.state_dict\(", handling):
        raise Decline("their parameters are collected by hand, and would be counted twice")
    _check_iteration(facts, cls)
    if has(leaves, Kind.PARAMETER):
        check_parameters(facts, attribute)
        return
    classes = [leaf.ref for leaf in leaves if isinstance(leaf.ref, Class)]
    handling += "".join(member.text for ref in classes for member in facts.classes.lineage(ref))
    if PRETRAINED.search(handling) or _INITIALISES.search(handling):
        _check_initialisers(facts, cls, (*_MODULE_VISITS, *torchlib.YIELDS_PARAMETERS))


def check_parameters(facts: Facts, attribute: Attribute) -> None:
    for read in [*attribute.reads, *facts.usage.outside(attribute.cls, attribute.name)]:
        users = [node for node in tree.outward(read) if isinstance(node, ast.Return | ast.Call)]
        is_optimised = "parameters(" in code(tree.statement_of(read)) or any(
            isinstance(user, ast.Return) or "optim" in facts.names.dotted(user.func)
            for user in users
        )
        if is_optimised and not facts.reach.runs(read):
            raise Decline(f"{where(read)} may hand the parameters to an optimiser of their own")
    _check_initialisers(facts, attribute.cls, tuple(torchlib.YIELDS_PARAMETERS))


def _touches(facts: Facts, attribute: Attribute, made: list[ast.AST]) -> list[ast.expr]:
    """The expressions that make the elements, or use them other than by calling them."""
    nodes = [alias for node in made for alias in facts.contents.aliases(node)]
    reads: list[ast.expr] = [*attribute.reads, *facts.usage.outside(attribute.cls, attribute.name)]
    for read in reads:
        nodes += facts.ownership.taken_from(read)
        if (call := tree.call_taking(read)) and (function := facts.values.callee(call)):
            given = function.receiving(call, read)
            reads += [use for p in given for use in variables.uses(p) if use not in reads]
    return [node for node in nodes if not tree.call_of(node)]


def _check_unshared(facts: Facts, cls: Class, made: list[ast.AST], touches: list[ast.expr]) -> None:
    """Weights that are also registered elsewhere would be saved twice."""
    for node in made:
        if isinstance(node, ast.arg) or not scope_of(node).outer:
            raise Decline("they come from a caller or a global, and may belong to another model")
        given = [a for call in tree.find_all(node, ast.Call) for a in tree.arguments(call)]
        values = [value for argument in given for value in facts.contents.each([argument])]
        if any(v.is_member and v.kind in (Kind.MODULE, Kind.PARAMETER) for v in values):
            raise Decline(f"{where(node)} wraps layers that are already registered")
    for call in filter(None, map(tree.call_taking, touches)):
        name, results = tree.last_name(call), facts.values.of(call)
        is_kept = name[:1].isupper() or has(results, Kind.MODULE) or name in torchlib.REGISTERS
        is_ours = call in made or name.endswith(("_norm", "get")) or has(results, Kind.DICT)
        if is_kept and not is_ours and not any(facts.usage.is_instance(v, cls) for v in results):
            raise Decline(f"{where(call)} hands them to something that may register them too")


def _check_iteration(facts: Facts, cls: Class) -> None:
    for name in (*_MODULE_VISITS, "_modules", "named_parameters"):
        for node in facts.attribute(cls, name).reads:
            if facts.reach.runs(node):
                raise Decline(f"{where(node)} would then visit them while the model runs")
    for name in ("children", "named_children"):
        for node in [*facts.attribute(cls, name).reads, *facts.usage.outside(cls, name)]:
            if tree.field_of(tree.call_of(node) or node) != "iter" or facts.reach.runs(node):
                raise Decline(f"{where(node)} would then get another list of children")


def _check_initialisers(facts: Facts, cls: Class, visits: tuple[str, ...]) -> None:
    """Look for code that sets all weights of this model, or of any model around it."""
    files: dict[File, None] = {member.file: None for member in facts.classes.lineage(cls)}
    for file in files | facts.usage.seeing(cls):
        for call, model in _initialisers(facts, file, visits):
            if _may_hold(facts, model, cls):
                raise Decline(f"{where(call)} could then overwrite their initial weights")


def _initialisers(
    facts: Facts, file: File, visits: tuple[str, ...]
) -> Iterator[tuple[ast.Call, ast.expr]]:
    """The calls that may set all weights of a model, each with that model."""
    for name in sorted(visits):
        for call in file.scope.calls(name) if f".{name}(" in file.text else []:
            receiver = call.func.value if isinstance(call.func, ast.Attribute) else call.func
            sets_weights = name == "apply" or _INITIALISES.search(code(tree.statement_of(call)))
            if sets_weights and not _names_a_class(receiver):
                yield call, receiver
    for name in sorted(set(re.findall(r"(?<![\w.])(\w*init\w*)\(", file.text)) - {"__init__"}):
        for call in file.scope.calls(name):
            if call.args and has(facts.values.of(call.args[0]), Kind.MODULE):
                yield call, call.args[0]


def _names_a_class(node: ast.expr) -> bool:
    """As in `Function.apply(x)`, which visits no modules."""
    return tree.last_name(node)[:1].isupper() and not isinstance(node, ast.Call)


def _may_hold(facts: Facts, receiver: ast.expr, cls: Class) -> bool:
    if facts.usage.may_be(receiver, cls):
        return True
    owners = [value.ref for value in facts.values.of(receiver) if value.kind is Kind.MODULE]
    for owner in owners:
        if isinstance(owner, Class):
            if any(
                owner.has(f"{name}(") for name in [cls.name, *cls.builders] if name != owner.name
            ):
                return True
        elif is_self(receiver) or _is_torch_container(owner):
            return True
    return False


def _is_torch_container(ref: object) -> bool:
    return isinstance(ref, str) and torchlib.nn_name(ref) in torchlib.MODULE_CONTAINERS
