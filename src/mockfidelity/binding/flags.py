"""Follow a name in a condition back to what decides it: `HAS_X = ...`, `self._is_new = ...` or a short predicate."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.reals import ClassObject, Frame, Instance, ModuleObject, solid
from mockfidelity.api.scopes import Definition, Module, Scope, Source, dotted, last_name
from mockfidelity.binding.syntax import conditions, words
from mockfidelity.inference.engine import Api

_MAX_IMPORTS = 4
# A longer function does a job of its own, and is no mere question.
_MAX_STATEMENTS = 3
_CONVERSIONS = frozenset({"bool", "int", "float", "str", "tuple", "list", "set", "map", "any", "all", "parse"})


def _in_sight(name: str, scope: Scope) -> list[Definition]:
    while scope.parent and not scope.index.definitions(name):
        scope = scope.parent
    return scope.index.definitions(name)


def imported_path(node: ast.expr, scope: Scope) -> str:
    """Return `sys.platform` for that expression, or for `platform` after `from sys import platform`."""
    found = _in_sight(dotted(node).partition(".")[0], scope)
    return scope.symbol(node) if any(definition.source is Source.IMPORT for definition in found) else ""


def definitions_of(api: Api, node: ast.Name | ast.Attribute, scope: Scope) -> list[Definition]:
    """Return the statements that give a name or an attribute its value, in whichever module they are."""
    found = _in_sight(node.id, scope) if isinstance(node, ast.Name) else list(_of_attribute(api, node, scope))
    for _ in range(_MAX_IMPORTS):
        found = [origin for definition in found for origin in _behind_import(api, definition) or [definition]]
    return found


def _of_attribute(api: Api, node: ast.Attribute, scope: Scope) -> Iterator[Definition]:
    with api.aside():
        owners = solid(api.infer(node.value, Frame(scope)))
    for owner in owners:
        owner = owner.of if isinstance(owner, ClassObject) else owner
        if isinstance(owner, Instance):
            yield from (each for cls in owner.cls.mro for each in (*cls.own(node.attr), *cls.stores(node.attr)))
        elif isinstance(owner, ModuleObject):
            yield from _in_module(api, owner.name, node.attr)


def _behind_import(api: Api, definition: Definition) -> list[Definition]:
    if definition.source is not Source.IMPORT or not isinstance(definition.node, ast.ImportFrom):
        return []
    return _in_module(api, definition.scope.module.imported(definition.node), definition.target.name)


def _in_module(api: Api, module_name: str, name: str) -> list[Definition]:
    module = api.sources.module(module_name)
    return module.scope.index.definitions(name) if isinstance(module, Module) else []


def deciders(definition: Definition) -> Iterator[tuple[ast.expr, Scope]]:
    """Yield the value that is assigned to a flag and the tests around that, or what a predicate returns."""
    scope, node = definition.scope, definition.node
    if definition.source is Source.DEF and scope.module.is_project:
        inner = scope.child(node)
        for result in inner.index.returns if len(inner.statements) <= _MAX_STATEMENTS else ():
            yield from ((result.value, inner),) if result.value else ()
            yield from ((test, inner) for test, _ in conditions(result, inner) if is_verdict(result.value))
    elif definition.source is Source.VALUE:
        yield node, scope
        yield from ((test, scope) for test, _ in conditions(node, scope) if is_verdict(node))


def is_verdict(node: ast.AST | None) -> bool:
    """Tell whether a value is `True` or `False`, which says only that its line was reached."""
    return isinstance(node, ast.Constant) and isinstance(node.value, bool)


def deciding_parts(
    node: ast.AST, outcome: bool | None, is_tested: bool = True
) -> Iterator[tuple[ast.AST, bool | None, bool]]:
    """Walk a condition. Yield each part, what its truth must be for the whole to have `outcome`, and whether it is
    tested for truth at all, and not merely compared or computed with.

    The arguments of a call that does some work are left out, as in `get(url, agent=VERSION)`.
    """
    yield node, outcome, is_tested
    opposite = None if outcome is None else not outcome
    match node:
        case ast.UnaryOp(op=ast.Not()):
            yield from deciding_parts(node.operand, opposite)
        case ast.BoolOp():
            is_needed = isinstance(node.op, ast.And) == outcome
            for value in node.values:
                yield from deciding_parts(value, outcome if is_needed else None)
        case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(value=None)]):
            yield from deciding_parts(node.left, outcome if isinstance(op, ast.IsNot) else opposite)
        case ast.Call() if last_name(node) not in _CONVERSIONS and "version" not in words(node):
            yield from deciding_parts(node.func, None, is_tested)
        case ast.JoinedStr() | ast.Dict() | ast.Lambda():
            pass
        case _:
            is_passed_on = is_tested and not isinstance(node, ast.Compare | ast.BinOp | ast.Attribute | ast.Subscript)
            for child in ast.iter_child_nodes(node):
                yield from deciding_parts(child, None, is_passed_on)
