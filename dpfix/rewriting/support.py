"""The imports and small helpers that rewritten code relies on. It never imports dpfix."""

from __future__ import annotations

import ast
import re

from dpfix.analysis import tree, variables
from dpfix.analysis.facts import Facts
from dpfix.analysis.names import local_definitions
from dpfix.analysis.scopes import Class, code, file_of, scope_of
from dpfix.findings import Edit
from dpfix.rewriting import edits
from dpfix.rewriting.edits import Decline

PARAMETERS = '''\
def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    if not hasattr(module, "_former_parameters"):
        yield from module.parameters()
        return
    seen = set()
    for child in module.modules():
        for parameter in getattr(child, "_former_parameters", {}).values():
            if parameter not in seen:
                seen.add(parameter)
                yield parameter'''

NAMED_PARAMETERS = '''\
def _replica_named_parameters(module, prefix="", recurse=True):
    """Like `module.named_parameters()`, which is empty on a DataParallel replica."""
    if not hasattr(module, "_former_parameters"):
        yield from module.named_parameters(prefix, recurse)
        return
    seen = set()
    for path, child in module.named_modules(prefix=prefix) if recurse else [(prefix, module)]:
        for name, parameter in getattr(child, "_former_parameters", {}).items():
            if parameter not in seen:
                seen.add(parameter)
                yield (path + "." + name if path else name), parameter'''

SET_METHOD = '''\
def _set_method(module, name, function):
    """Give one module a method through a subclass, so that DataParallel replicas get their own."""
    base, methods = vars(type(module)).get("_patch", (type(module), {}))
    module.__class__ = type(_set_method_subclass(base, {**methods, name: function}))
    vars(module).pop(name, None)


def _set_method_subclass(base, methods):
    """An empty instance of a new subclass, which pickles as its base and its methods."""

    def reduce(self, protocol):
        return _set_method_subclass, (base, methods), base.__reduce_ex__(self, protocol)[2]

    extras = {"__module__": base.__module__, "__reduce_ex__": reduce, "_patch": (base, methods)}
    return object.__new__(type(base.__name__, (base,), {**methods, **extras}))'''

_DESCRIPTOR = """
    def __set_name__(self, owner, name):
        self.name = name

    def __set__(self, module, value):
        module.__dict__[self.name] = value
        module.__dict__["_original_children"] = module._modules{also}

    def __get__(self, module, owner=None):
        if module is None:
            return self
        if self.name not in module.__dict__:
            return module.__getattr__(self.name)
        value = module.__dict__[self.name]
        originals = module.__dict__.get("_original_children", module._modules)
        if originals is module._modules:
            return value
"""

CHILDREN = (
    '''\
class _ChildrenByName:
    """A plain list of child modules, in which each DataParallel replica finds its own copies."""
'''
    + _DESCRIPTOR.format(also="")
    + """\
        copies = {child: getattr(module, name) for name, child in originals.items()}
        return [copies.get(child, child) for child in value]"""
)

MEMBERS = (
    '''\
class _MembersByName:
    """Holds layers, parameters or methods, of which each DataParallel replica finds its own."""
'''
    + _DESCRIPTOR.format(
        also='\n        module.__dict__["_original_parameters"] = module._parameters'
    )
    + """\
        copies = {}
        self._pair(originals, module._original_parameters, module, copies)
        return self._swap(value, copies)

    def _pair(self, children, parameters, replica, copies):
        copies[id(children)] = replica
        for name, parameter in parameters.items():
            copies[id(parameter)] = getattr(replica, name)
        for name, child in children.items():
            if child is not None:
                copies[id(child)] = replica._modules[name]
                self._pair(child._modules, child._parameters, replica._modules[name], copies)

    def _swap(self, value, copies):
        if type(value) in (list, tuple, set):
            return type(value)(self._swap(item, copies) for item in value)
        if isinstance(value, dict):
            return type(value)((key, self._swap(item, copies)) for key, item in value.items())
        owner = id(getattr(getattr(value, "__self__", None), "_modules", value))
        if owner != id(value) and owner in copies:
            return value.__func__.__get__(copies[owner])
        return copies.get(id(value), value)"""
)


class Support:
    """Collects what one fix needs at the top level of its file."""

    def __init__(self, facts: Facts, site: ast.AST) -> None:
        self._facts, self._site, self._file = facts, site, file_of(site)
        self.edits: tuple[Edit, ...] = ()

    def helper(self, template: str) -> str:
        """The name under which a helper is, or will be, defined above the site."""
        usual, docstring = re.split(r"[ (:]", template)[1], template.split("\n")[1].strip()
        name = usual
        while self._file.has_word(name):
            ours = [b for b in self._file.scope.bindings(name) if docstring in code(b)]
            if ours and (
                template.startswith("def") or tree.start(ours[0]) < tree.start(self._site)
            ):
                return name
            name += "_"
        self.edits += (edits.define_above(self._site, template.replace(usual, name)),)
        return name

    def torch_name(self, dotted: str) -> str:
        """How the site spells a name such as `torch.nn.ModuleList`, adding an import if need be."""
        parts = dotted.split(".")
        imported = self._imports()
        for length in range(len(parts), 0, -1):
            if name := imported.get(".".join(parts[:length])):
                return ".".join([name, *parts[length:]])
        name, statement = (
            ("nn", "from torch import nn") if "nn" in parts else ("torch", "import torch")
        )
        if self._file.scope.bindings(name) or self._is_shadowed(name):
            raise Decline(f"the file uses the name `{name}` for something else")
        self.edits += (edits.add_import(self._site, statement),)
        return ".".join(parts[parts.index(name) :])

    def _imports(self) -> dict[str, str]:
        """The local name of each thing that the file imports from outside the project."""
        found: dict[str, str] = {}
        for block in self._file.blocks:
            if not block.name and "import" in block.text:
                block.load()
        for name, bindings in list(self._file.scope.index.bindings.items()):
            aliases = [binding for binding in bindings if isinstance(binding, ast.alias)]
            tests = [code(test) for alias in aliases for test in tree.conditions(alias)]
            if aliases and not self._is_shadowed(name) and "TYPE_CHECKING" not in "".join(tests):
                if isinstance(target := self._facts.names.lookup(self._file, name), str):
                    found[target] = min(found.get(target, name), name)
        return found

    def _is_shadowed(self, name: str) -> bool:
        return bool(scope_of(self._site).outer and scope_of(self._site).bindings(name))


def unused_attribute(facts: Facts, cls: Class, name: str) -> str:
    """A name for a new attribute that no related class has."""
    while any(member.file.has_word(name) for member in facts.classes.family(cls, name)):
        name += "_"
    return name


def orphaned_import(node: ast.expr) -> tuple[tuple[str, Edit], ...]:
    """The removal of the import that a dotted name starts with, if it imports nothing else."""
    root = tree.root_of(node)
    if isinstance(root, ast.Name) and not local_definitions(root):
        for alias in variables.definitions(root):
            statement = tree.statement_of(alias)
            is_sole = isinstance(alias, ast.alias) and len(getattr(statement, "names", [])) == 1
            is_plain = statement is edits.top_level(statement) and edits.stands_alone(statement)
            if is_sole and is_plain and "#" not in file_of(root).line(statement.lineno):
                return ((root.id, edits.remove(statement)),)
    return ()
