"""Tell a constant that only marks a missing value. Like None, it says nothing of what arrives in its place."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ClassObject, Instance, Real, is_placeholder
from mockfidelity.api.scopes import Scope, Source, dotted, last_name

_MERE_BASES = ("builtins.object", "enum.Enum")
# What lets a sentinel be one of a kind, false, and readable in a signature.
_TRAPPINGS = frozenset(
    {"__new__", "__init__", "__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__eq__", "__ne__", "__hash__"}
    | {"__bool__", "__len__", "__repr__", "__str__", "__or__", "__ror__"}
)


def is_sentinel(node: ast.expr, scope: Scope, real: Real) -> bool:
    """It is a constant that does nothing, handed on as a value. Unless it is a bare object, production tests for it."""
    instance = real.of if isinstance(real, ClassObject) else real
    if not isinstance(instance, Instance) or is_placeholder(real) or not _does_nothing(instance.cls):
        return False
    if not _is_handed_on(node, scope) or not _is_constant(node, scope):
        return False
    is_object, has_data = real is instance, _has_data(instance.cls)
    if is_object and not has_data:
        return True
    modules = (scope.module.scope, instance.cls.module.scope)
    return (is_object or not has_data) and any(_is_tested_for(last_name(node), module) for module in modules)


def _own_line(cls: Class) -> list[Class]:
    return [ancestor for ancestor in cls.mro if ancestor.path not in _MERE_BASES]


@cache
def _does_nothing(cls: Class) -> bool:
    names = (method.name for ancestor in _own_line(cls) for method in ancestor.methods)
    is_idle = all(name in _TRAPPINGS or (name.startswith("_") and not name.endswith("__")) for name in names)
    return is_idle and all(None not in ancestor.bases for ancestor in cls.mro)


def _has_data(cls: Class) -> bool:
    line = _own_line(cls)
    declared = (name for each in line for name in each.scope.index.names)
    stored = (store.target.attr for each in line for store in each.stores(None))
    return any(not name.startswith("_") for name in (*declared, *stored)) or any(each.named_stores for each in line)


def _is_handed_on(node: ast.expr, scope: Scope) -> bool:
    match parent := scope.parents.get(node):
        case ast.Assign() | ast.AnnAssign() | ast.Return() | ast.keyword():
            return parent.value is node
        case ast.Call():
            return parent.func is not node
    return isinstance(parent, ast.arguments | ast.IfExp | ast.BoolOp)


def _is_constant(node: ast.expr, scope: Scope) -> bool:
    """Tell whether an expression starts from a global, or is a constant that the class declares."""
    root, _, rest = dotted(node).partition(".")
    if root and root == scope.receiver_name and scope.parent:
        return rest.isupper()
    while scope.parent:
        if scope.is_function and any(d.source is not Source.IMPORT for d in scope.index.definitions(root)):
            return False
        scope = scope.parent
    return bool(root)


@cache
def _is_tested_for(name: str, module: Scope) -> bool:
    """Tell whether a module compares with a constant, in any spelling."""
    for scope in module.within(name):
        for node in scope.nodes(ast.Name | ast.Attribute, name):
            parent = scope.parents[node]
            test = scope.parents[parent] if isinstance(parent, ast.Tuple | ast.List | ast.Set) else parent
            if last_name(node) == name and isinstance(test, ast.Compare | ast.MatchValue):
                return True
    return False
