"""The natural form for a plain list of layers that a registered container already repeats."""

import ast

from dpfix.analysis.model import library
from dpfix.analysis.model.facts import Facts
from dpfix.analysis.model.holders import method_uses
from dpfix.analysis.model.ownership import Owner
from dpfix.analysis.model.vocabulary import Attribute, How, Kind, Use, classes_of, has, only
from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import in_init, in_same_scope, own_name, scope_of, self_class
from dpfix.editing import operations as op
from dpfix.findings import Fix
from dpfix.transforms.form import Form, change, needed, require, where
from dpfix.transforms.shared import originals
from dpfix.transforms.shared.containers import Container

_REGISTERED = ("torch.nn.ModuleList", "torch.nn.Sequential")
_READS = (How.INDEX, How.ITERATE, How.INSPECT, How.TRUTH, How.CALL, How.SHOW)
_SWAPS_LAYERS = ("convert_sync_batchnorm", "fuse_modules", "prepare_qat")


def _twin(facts: Facts, container: Container) -> ast.Attribute | None:
    """The `self.net` of `self.net = nn.ModuleList(self.layers)` in the constructor."""
    (holding, *others), name = container.holdings, container.attribute.name
    for read in [] if others else scope_of(holding.store).index.attributes[name]:
        match syntax.statement_of(read):
            case ast.Assign([ast.Attribute() as target], ast.Call(func, [given], [])):
                is_copy = facts.names.dotted(func) in _REGISTERED and _is_all_of(given, read)
                is_beside = syntax.branches(target) == syntax.branches(holding.store)
                if is_copy and is_beside and own_name(target) and in_init(target):
                    return target
    return None


def _build(facts: Facts, container: Container) -> Fix:
    sure, (cls, name) = facts.certain, container.attribute
    twin = needed(_twin(facts, container), "no registered container has the same layers")
    store, changes = container.holdings[0].store, list[Use]()
    for use in sure.uses_of(container.attribute):
        is_early = in_same_scope(use.at, twin) and syntax.is_before(use.at, twin)
        changes += [use] if use.how is How.MUTATE and is_early else []
        is_known = use.at is store or use in changes or use.how in (*_READS, How.REGISTER)
        require(is_known, f"{where(use.node)} may change it later")
    for use in sure.uses_of(Attribute(cls, twin.attr)):
        require(use.at is twin or use.how in _READS, f"{where(use.node)} may change `{twin.attr}`")
    for call in (call for call in scope_of(twin).index.calls if syntax.is_before(call, twin)):
        is_method = own_name(call.func) and has(facts.called(call), Kind.METHOD)
        is_run = is_method or (isinstance(call.func, ast.Name) and self_class(call.func))
        require(not is_run, f"{where(call)} may read it before `{twin.attr}` is there")
    is_list = only(sure.values(store), Kind.LIST) and _is_private(store)
    require(is_list or _is_numbered(store, changes), "its keys are not the places of its layers")
    _check_none_is_swapped(facts, container)
    originals.check_layers(facts, container.owned_by(Owner.ITSELF))
    reads = list(facts.replica_reads(container.attribute))
    for read in reads:
        use = facts.use_at(read)
        is_plain = use.how is How.INDEX or use.name == "len" or (is_list and use.how is How.ITERATE)
        is_plain = is_plain and use.name not in ("get", "copy")
        require(own_name(read) and is_plain, f"{where(read)} needs a plain container")
    edits = tuple(change(facts, read, op.Rename(twin.attr)) for read in reads)
    return Fix(f"read `{twin.attr}`, which has the same layers as `{name}`", edits)


def _is_private(store: ast.Attribute) -> bool:
    return isinstance(syntax.value_of(store), ast.List | ast.ListComp)


def _is_all_of(node: ast.expr, container: ast.expr) -> bool:
    """`xs`, `*xs`, `list(xs)` or `xs.values()`."""
    match node:
        case ast.Starred(inner) | ast.Call(ast.Name("list"), [inner], []):
            return _is_all_of(inner, container)
        case ast.Call(ast.Attribute(inner, "values"), [], []):
            return inner is container
    return node is container


def _is_numbered(store: ast.Attribute, changes: list[Use]) -> bool:
    """A dict that starts empty, and gets the keys 0, 1, 2 and so on in that order."""
    fills = sorted((use.at for use in changes), key=syntax.start)
    keys = [syntax.constant_of(getattr(fill, "slice", None)) for fill in fills]
    is_straight = all(syntax.branches(fill) == syntax.branches(store) for fill in fills)
    is_empty = syntax.is_empty_dict(syntax.value_of(store))
    return is_empty and is_straight and keys == list(range(len(fills)))


def _check_none_is_swapped(facts: Facts, container: Container) -> None:
    """What replaces a module's children leaves the plain container as it was."""
    for layer in container.owned_by(Owner.ITSELF):
        is_kept = (classes_of([layer]) or layer.dotted) and layer.dotted not in library.QUANTISED
        require(is_kept, "quantisation would replace the layers that it reads")
    for name in _SWAPS_LAYERS:
        is_used = any(module.calls_named(name) for module in facts.project.texts.having(name))
        require(not is_used, f"`{name}` may replace the layers that it reads")
    for name in ("named_children", "named_modules", "_modules"):
        for node in method_uses(facts.certain, container.attribute.cls, name):
            is_swapped = scope_of(node).calls_named("setattr") or syntax.is_store(
                syntax.parent(node)
            )
            require(not is_swapped, f"{where(node)} may replace layers")


EXISTING_LIST = Form("the registered container", _build)
