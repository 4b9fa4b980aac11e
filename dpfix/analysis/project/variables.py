"""Reaching stores: which assignments a variable or `self.name` may hold at a point."""

import ast
from collections import defaultdict
from typing import Any

from dpfix.analysis.project import syntax
from dpfix.analysis.project.scopes import (
    Class,
    Function,
    Scope,
    function_of,
    in_same_scope,
    name_of,
    own_name,
    scope_of,
    self_class,
)

Stores = frozenset[ast.AST | None]
"""None stands for whatever was there when the function began."""
State = dict[str, Stores]
_AT_ENTRY: Stores = frozenset([None])


class _Paths:
    """Walks a scope's statements once, and notes the state before each and at the exits."""

    def __init__(self, scope: Scope) -> None:
        self.before: dict[ast.AST, State] = {}
        self.made_by: dict[ast.AST, list[tuple[str, ast.AST]]] = defaultdict(list)
        self._exits: list[State | None] = []
        self._jumps: list[dict[type, list[State | None]]] = []
        self._heads: dict[ast.AST, State | None] = {}
        self._tried: list[list[State | None]] = []
        stores = [(name, b) for name, found in scope.index.bindings.items() for b in found]
        for name, nodes in scope.index.attributes.items():
            stores += [(f".{name}", n) for n in nodes if not syntax.is_load(n) and own_name(n)]
        for key, store in stores:
            if not (_comprehension_of(store) or syntax.is_declaration(store)):
                self.made_by[syntax.statement_of(store)].append((key, store))
        state = self._bind(scope.node, {})
        is_lambda = isinstance(scope.node, ast.Lambda)
        self.at_end = None if is_lambda else self._block(scope.node.body, state)
        self.at_exit = _merged([self.at_end, *self._exits])

    def _bind(self, statement: ast.AST, state: State) -> State:
        if statement not in self.made_by:
            return state
        state = dict(state)
        for key, store in self.made_by[statement]:
            kept = state.get(key, _AT_ENTRY) if _is_partial(store) else frozenset()
            is_deleted = isinstance(getattr(store, "ctx", None), ast.Del)
            state[key] = kept | {None if is_deleted else store}
        for states in self._tried:
            states.append(state)
        return state

    def _block(self, body: list[ast.stmt], state: State | None) -> State | None:
        """The state after some statements, or None if they never end normally."""
        for statement in body:
            if state is not None:
                self.before[statement] = state
                state = self._statement(statement, state)
        return state

    def _statement(self, node: Any, state: State) -> State | None:
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            return self._loop(node, state)
        if hasattr(node, "handlers"):
            return self._try(node, state)
        state = self._bind(node, state)
        match node:
            case ast.If():
                return _merged([self._block(node.body, state), self._block(node.orelse, state)])
            case ast.With() | ast.AsyncWith():
                return self._block(node.body, state)
            case ast.Match():
                return _merged([state, *(self._block(case.body, state) for case in node.cases)])
            case ast.Return():
                self._exits.append(state)
            case ast.Break() | ast.Continue() if self._jumps:
                self._jumps[-1][type(node)].append(state)
            case ast.Raise():
                pass
            case _:
                return state
        return None

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, state: State) -> State | None:
        head = _merged([state, self._heads.get(node)]) or {}
        self._jumps.append({ast.Break: [], ast.Continue: []})
        while True:
            last = self._block(node.body, self._bind(node, head))
            again = _merged([head, last, *self._jumps[-1][ast.Continue]]) or {}
            if again == head:
                break
            head = again
        self._heads[node] = head
        if isinstance(node, ast.While):
            self.before[node], head = head, self._bind(node, head)
        breaks = self._jumps.pop()[ast.Break]
        return _merged([self._block(node.orelse, head), *breaks])

    def _try(self, node: ast.Try, state: State) -> State | None:
        self._tried.append([state])
        ends = [self._block(node.orelse, self._block(node.body, state))]
        raised = self._bind(node, _merged(self._tried[-1]) or {})
        ends += [self._block(handler.body, raised) for handler in node.handlers]
        anywhere = _merged(self._tried.pop())
        after = self._block(node.finalbody, _merged(ends))
        self._block(node.finalbody, anywhere)  # It also runs after an exception.
        return after


def _merged(states: list[State | None]) -> State | None:
    live = [state for state in states if state is not None]
    result = live[0] if live else None
    for state in live[1:]:
        if result is not None and state is not result:
            changed = {key for key, _ in result.items() ^ state.items()}
            result = result | {
                k: result.get(k, _AT_ENTRY) | state.get(k, _AT_ENTRY) for k in changed
            }
    return result


def _is_partial(store: ast.AST) -> bool:
    """Whether a statement may leave the earlier value, or builds on it."""
    is_pattern = isinstance(store, ast.pattern | ast.ExceptHandler)
    outer = syntax.parent(store)
    return is_pattern or isinstance(outer, ast.NamedExpr) or syntax.is_augmented(store)


def _comprehension_of(binding: ast.AST) -> ast.AST | None:
    outer = syntax.parent(binding)
    while isinstance(outer, ast.Tuple | ast.List | ast.Starred):
        outer = syntax.parent(outer)
    is_target = isinstance(outer, ast.comprehension) and isinstance(binding, ast.Name)
    return syntax.parent(outer) if is_target else None


def _paths(scope: Scope) -> _Paths:
    known: dict[str, _Paths] = vars(scope)
    return known.get("paths") or known.setdefault("paths", _Paths(scope))


def reaching(key: str, site: ast.AST) -> Stores:
    """The stores of a name, or of `.name` on self, that a site in the same scope may see."""
    paths, statement = _paths(scope_of(site)), syntax.statement_of(site)
    if statement not in paths.before:  # A lambda's body, or dead code.
        every = {store for made in paths.made_by.values() for k, store in made if k == key}
        return frozenset(every) | (_AT_ENTRY if key[0] == "." or not every else frozenset())
    early = [  # These take effect while their statement is still running.
        store
        for name, store in paths.made_by.get(statement, ())
        if name == key
        and (isinstance(statement, ast.With) or _is_partial(store))
        and not syntax.is_augmented(store)
    ]
    return paths.before[statement].get(key, _AT_ENTRY).union(early)


def at_exit(key: str, scope: Scope) -> Stores:
    state = _paths(scope).at_exit
    return frozenset() if state is None else state.get(key, _AT_ENTRY)


def stores_seen_by(read: ast.AST) -> Stores:
    """For `self.name`, the stores in the same method that it may see."""
    return reaching(f".{syntax.last_name(read)}", read)


def may_reach_end(function: Function) -> bool:
    """Whether a function may end without a `return`."""
    return _paths(function).at_end is not None


def is_inevitable(
    node: ast.AST, after: ast.AST | None = None, *, is_loop_run: bool = False
) -> bool:
    """Whether a node runs whenever its function does, or whenever another node there has."""
    given, first = (syntax.branches(after), syntax.end(after)) if after else ({}, (0, 0))
    for outer, _ in syntax.branches(node).items() - given.items():
        if not (is_loop_run and isinstance(outer, syntax.Loop)):
            return False
    nodes = syntax.walk_body(scope_of(node).node)
    jumps = [each for each in nodes if isinstance(each, ast.Return | ast.Continue | ast.Break)]
    return not any(first < syntax.start(j) and syntax.end(j) < syntax.start(node) for j in jumps)


def is_final(store: ast.Attribute) -> bool:
    """Whether a store to `self.name` may still hold when its method ends."""
    others = scope_of(store).index.attributes[store.attr]
    if sum(not syntax.is_load(node) for node in others) == 1 or not own_name(store):
        return True
    return store in at_exit(f".{store.attr}", scope_of(store))


def _own_bindings(scope: Scope, name: str) -> list[ast.AST]:
    found = scope.index.bindings[name]
    return [b for b in found if not _comprehension_of(b) and not syntax.is_declaration(b)]


def home_of(name: str, scope: Scope) -> Scope:
    """The scope whose variable a name is."""
    first = scope
    while scope.outer:
        if isinstance(scope.index.declared.get(name), ast.Global):
            return scope.module
        is_visible = scope is first or not isinstance(scope, Class)
        if is_visible and name not in scope.index.declared and _own_bindings(scope, name):
            break
        scope = scope.outer
    return scope


@syntax.kept_on_the_node
def _declaring(home: Scope) -> list[Scope]:
    """The scopes that may bind another's variables. None can those of a class."""
    inner = [] if isinstance(home, Class) else home.scopes_with("global")
    return [scope for scope in inner if scope.index.declared]


def bindings(home: Scope, name: str) -> list[ast.AST]:
    """Every binding of a scope's variable, also those under `global` or `nonlocal`."""
    known: dict[str, list[ast.AST]] = vars(home).setdefault("variables", {})
    if name not in known:
        inner = _declaring(home)
        sharing = [s for s in inner if name in s.index.declared and home_of(name, s) is home]
        scopes = dict.fromkeys([home, *sharing])
        known[name] = [binding for scope in scopes for binding in _own_bindings(scope, name)]
    return known[name]


@syntax.kept_on_the_node
def definitions(use: ast.AST) -> list[ast.AST]:
    """The assignments, parameters, imports and definitions that a variable may refer to."""
    return visible(use.id, use) if isinstance(use, ast.Name) else []


def visible(name: str, site: ast.AST) -> list[ast.AST]:
    """What a name would refer to if it stood at a site."""
    scope = scope_of(site)
    if isinstance(scope, Function) and syntax.is_in_header(site):
        return visible(name, scope.node)
    if confined := _confined(name, site):
        return confined
    home = home_of(name, scope)
    if home is not scope and isinstance(scope, Function) and scope.name == "<lambda>":
        if confined := _confined(name, scope.node):
            return confined
    found = bindings(home, name)
    if home is not scope or any(scope_of(binding) is not home for binding in found):
        return found
    if len(found) == 1 and isinstance(home, Function):
        return found
    stores = reaching(name, site)
    if None in stores and isinstance(home, Class):  # A class body falls back on what is around it.
        return [b for b in found if b in stores] + visible(name, home.node)
    return [binding for binding in found if binding in stores]


def _confined(name: str, site: ast.AST) -> list[ast.AST]:
    """The variable of the nearest comprehension around a site that has one of this name."""
    candidates = scope_of(site).index.bindings[name]
    for outer in syntax.outward(site) if any(map(_comprehension_of, candidates)) else ():
        if isinstance(outer, syntax.Comprehension):
            own = [binding for binding in candidates if _comprehension_of(binding) is outer]
            if own and not syntax.is_inside(site, outer.generators[0].iter):
                return own
    return []


def uses(binding: ast.AST) -> list[ast.Name]:
    """The reads of a variable in its file, `+=` included, that may see this binding."""
    name = name_of(binding)
    home = scope_of(binding) if _comprehension_of(binding) else home_of(name, scope_of(binding))
    known: dict[str, dict[ast.AST, list[ast.Name]]] = vars(home).setdefault("uses", {})
    if name not in known:
        known[name] = defaultdict(list)
        for scope in home.scopes_with(name):
            grown = filter(syntax.is_augmented, scope.index.bindings[name])
            for use in [*scope.index.loads[name], *grown]:
                assert isinstance(use, ast.Name)
                for definition in definitions(use):
                    known[name][definition].append(use)
    return known[name].get(binding, [])


def sole_value(node: ast.expr) -> ast.expr:
    """The expression behind a variable that has one definition; otherwise the node itself."""
    seen = set()
    while isinstance(node, ast.Name) and node not in seen:
        seen.add(node)
        found = definitions(node)
        node = (len(found) == 1 and syntax.value_of(found[0])) or node
    return node


def sources(node: ast.AST) -> list[ast.AST]:
    """Every node of an expression, and of those that its local variables were computed from."""
    found = syntax.walk(node)
    seen = set(found)
    for inner in found:
        for source in _local_origins(inner) if type(inner) is ast.Name else ():
            if source not in seen:
                found += (new := [each for each in syntax.walk(source) if each not in seen])
                seen.update(new)
    return found


@syntax.kept_on_the_node
def _local_origins(use: ast.Name) -> list[ast.expr]:
    own = (b for b in definitions(use) if isinstance(b, ast.Name) and in_same_scope(b, use))
    return list(filter(None, map(origin, own)))


def is_parameter(node: ast.AST) -> bool:
    """Whether a variable may be a function's parameter other than `self`."""
    return any(isinstance(each, ast.arg) for each in definitions(node)) and not self_class(node)


def origin(target: ast.AST) -> ast.expr | None:
    """The expression from which a target is assigned, unpacked, iterated or increased."""
    holders = ast.stmt | ast.comprehension | ast.NamedExpr
    outer = next(node for node in syntax.outward(target) if isinstance(node, holders))
    return syntax.value_of(target) or getattr(outer, "value", None) or getattr(outer, "iter", None)


def captured(function: Function) -> list[ast.expr]:
    """What a function takes from the one around it: variables, and its default values."""
    found = list(function.defaults)
    for name in (n for s in function.walk() for names in s.index.loads.values() for n in names):
        outside = [b for b in definitions(name) if not syntax.is_inside(b, function.node)]
        if any(map(function_of, outside)) and not syntax.is_in_header(name):
            found.append(name)
    return found
