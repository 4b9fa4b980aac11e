"""The one interface through which rules question the analysis."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from dpfix.analysis.model import (
    accesses,
    anchors,
    callees,
    callers,
    closures,
    contents,
    devices,
    flow,
    guesses,
    instances,
    library,
    meetings,
    outputs,
    ownership,
    placement,
    ranks,
    reach,
    replicas,
    results,
    slots,
    spelling,
    uses,
    values,
    visits,
    weights,
    wrappers,
)
from dpfix.analysis.model.accesses import assigned_names, own_accesses
from dpfix.analysis.model.questions import Project, Questions
from dpfix.analysis.model.vocabulary import Attribute, How, Path, Search, Use
from dpfix.analysis.project import search, syntax, variables
from dpfix.analysis.project.scopes import Class, Module, scope_of
from dpfix.analysis.solver import new_solvers, query
from dpfix.settings import Settings


class Facts(Questions):
    """What is known while one file is examined. Each question is documented where it is defined.

    These answers may guess, and serve detection. A rewrite asks `certain` the same questions, and
    gets answers that cover every possibility in the project, if only with "unknown".
    """

    def __init__(
        self, project: Project, module: Module, settings: Settings, *, is_certain: bool = False
    ) -> None:
        super().__init__(project, settings.entry | {"forward", "__call__"}, is_certain=is_certain)
        self.module, self.settings = module, settings
        if not is_certain:  # No guess depends on which file is examined, so they are all kept.
            self.solvers = project.guesses.setdefault((self.entries, self.search), self.solvers)

    @cached_property
    def certain(self) -> Facts:
        facts = Facts(self.project, self.module, self.settings, is_certain=True)
        bounded = facts.bounded_guess = Facts(self.project, self.module, self.settings)
        bounded.solvers = new_solvers()
        facts.guess = facts.counted_by = bounded.counted_by = self
        return facts

    @cached_property
    def project_wide(self) -> Facts:
        """Guesses that follow values through all files."""
        facts = Facts(self.project, self.module, self.settings)
        facts.search = Search.PROJECT
        facts.solvers = self.project.guesses.setdefault((self.entries, facts.search), new_solvers())
        return facts

    # Wrappers and what they return; ask these of `project_wide`
    wrapper_uses = wrappers.wrapper_uses
    wrapper_calls = wrappers.wrapper_calls
    wrapped_classes = wrappers.wrapped_classes
    wrapped_parts = wrappers.wrapped_parts
    wrappers = wrappers.wrappers
    outputs = outputs.outputs

    # What an expression gives
    values = values.values
    results = results.results
    parts = contents.parts
    leaves = contents.leaves
    given = callers.given
    patterns = spelling.patterns
    is_module = instances.is_module
    may_be = instances.may_be
    is_likely = instances.is_likely

    # Who touches an attribute, and what happens to a value
    accesses = accesses.accesses
    use_at = uses.classify
    follow = flow.follow
    deep_uses = visits.deep_uses
    changes = contents.changes
    strict_loads = visits.strict_loads
    visited = visits.visited
    visits = visits.visits

    # Calls
    library_call = callees.library_call
    callees = callees.callees
    calls = callers.calls
    arguments = callers.arguments
    class_mentions = callers.class_mentions

    # Other places where values are kept
    by_setattr = slots.by_setattr
    tensor_slots = slots.tensor_slots
    filled_slots = slots.filled_slots
    slot_reads = slots.slot_reads

    # What runs on a replica
    is_entry = reach.is_entry
    runs = reach.runs
    runs_as_replica = reach.runs_as_replica
    is_constructor = reach.is_constructor
    is_replica = replicas.is_replica
    replica_reads = replicas.reads
    is_managed = replicas.is_managed
    tells_replication = replicas.tells_replication

    # Layers, and who owns them
    holdings = ownership.holdings
    owner_of = ownership.owner_of
    is_sometimes_loose = ownership.is_sometimes_loose
    weights_of = weights.weights_of
    holds_tensors = weights.holds_tensors
    kept = closures.kept
    needs_replica = closures.needs_replica

    # Where a tensor may be
    places = devices.places
    is_on_replica = devices.is_on_replica
    is_stale_cache = devices.is_stale_cache
    is_host_scalar = ranks.is_host_scalar
    ranks = ranks.ranks
    shows_a_tensor = devices.shows_a_tensor
    journey = meetings.journey
    may_meet = meetings.may_meet
    partners = meetings.partners
    companions = meetings.companions
    gives_a_view = meetings.gives_a_view
    attributes_behind = meetings.attributes_behind

    # Where a tensor must be; ask these of `certain`
    device_of = anchors.device_of
    is_tensor = anchors.is_tensor
    requires_tensor = anchors.requires_tensor
    goes_to_weights = anchors.goes_to_weights
    may_be_scalar = anchors.may_be_scalar
    shows_its_device = anchors.shows_its_device
    name_beside = anchors.name_beside
    simple_part = anchors.simple_part

    # Devices that code names
    device_argument = placement.device_argument
    labels = placement.labels
    gpus = placement.gpus
    is_configured = placement.is_configured
    moves_a_module = placement.moves_a_module
    layer_devices = placement.layer_devices
    is_split = placement.is_split

    def assigned_attributes(self) -> tuple[Attribute, ...]:
        """The attributes that the file's Modules assign."""
        return self._assigned_in(self.module)

    @query("attributes")
    def _assigned_in(self, module: Module) -> Iterator[Attribute]:
        for cls in module.walk():
            if isinstance(cls, Class) and (names := assigned_names(self.project, cls)):
                if self.is_module(cls):
                    yield from (Attribute(cls, name) for name in names)

    @query("stores")
    def own_stores(self, attribute: Attribute) -> Iterator[ast.Attribute]:
        """Each `self.name = ...` in the class itself."""
        for access in own_accesses(self.project, *attribute):
            if access.how is How.ASSIGN and isinstance(access.node, ast.Attribute):
                yield access.node

    def is_here(self, node: ast.AST) -> bool:
        """Whether a node is in the file that is examined."""
        return scope_of(node).module is self.module

    def final_stores(self, attribute: Attribute) -> list[ast.Attribute]:
        """Those that no later one in the same method always replaces."""
        return list(filter(variables.is_final, self.own_stores(attribute)))

    def uses_of(self, attribute: Attribute, path: Path = ()) -> Iterator[Use]:
        """Every access to an attribute, with a read replaced by what then happens to the value."""
        for access in self.accesses(attribute, Search.PROJECT):
            if access.how is None:
                yield from self.follow(access.node, path)
            elif not path:
                yield Use(access.how, access.node, access.node)

    @cached_property
    def is_traced(self) -> bool:
        """Whether the project traces a model, which freezes the device of any move."""
        return any(search.calls_of(self.names, *library.TRACERS))

    @cached_property
    def uses_fx(self) -> bool:
        return any(search.calls_of(self.names, library.FX_TRACER))

    def defaults_to_gpu(self, site: ast.AST) -> bool:
        """Whether torch evidently makes its tensors on a GPU at a site."""
        blocks = [n for outer in syntax.outward(site) for n in getattr(outer, "items", [])]
        if any(
            self.names.dotted(getattr(b.context_expr, "func", b)) == "torch.device" for b in blocks
        ):
            return True
        for call in filter(
            None, map(syntax.call_of, search.calls_of(self.names, *library.SET_DEFAULT_DEVICE))
        ):
            scope, given = scope_of(call), " ".join(map(ast.unparse, call.args))
            path = scope.file.path.removeprefix(self.project.texts.root)
            # One model's constructor, or a test, does not speak for the whole project.
            is_wide = scope.module is self.module or not (scope.owner or guesses.names_tests(path))
            if is_wide and ("cuda" in given or "Tensor" not in given):
                return True
        return False

    @cached_property
    def may_default_to_gpu(self) -> bool:
        """Whether the project may have torch make its tensors elsewhere than on the host."""
        named = map(
            syntax.call_of, search.references(self.names, "torch.device", "device", also="with")
        )
        is_context = (call and syntax.field_of(call) == "context_expr" for call in named)
        return any(search.calls_of(self.names, *library.SET_DEFAULT_DEVICE)) or any(is_context)

    def is_built_on_replicas(self, cls: Class) -> list[bool]:
        """For each place that makes an instance, whether a replica's code does."""
        calls = filter(None, map(syntax.call_of, self.class_mentions(cls, Search.PROJECT)))
        return [self.runs(call) for call in calls]
