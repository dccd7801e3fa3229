"""Find the statements that make members without spelling them as assignments."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mockfidelity.api.scopes import Module, Scope, dotted

NAMING_CLUES = ("setattr", "__dict__", "vars")


class NamedStore(NamedTuple):
    """Such as `setattr(holder, name, value)`. `name` is None where many are set at once, as by `__dict__.update`."""

    holder: ast.expr
    name: ast.expr | None
    value: ast.expr | None
    scope: Scope


@cache
def named_stores(scope: Scope) -> list[NamedStore]:
    """Return where a scope's own code sets attributes through `setattr`, `__setattr__`, `__dict__` or `vars`."""
    if not any(clue in scope.text for clue in NAMING_CLUES):
        return []
    return [store for node in scope.expressions for store in _named_stores(node, scope)]


def _named_stores(node: ast.AST, scope: Scope) -> Iterator[NamedStore]:
    match node:
        case ast.Call(func=ast.Name(id="setattr") | ast.Attribute(attr="setattr" | "__setattr__"), args=[a, b, c]):
            yield NamedStore(a, b, c, scope)
        case ast.Call(func=ast.Attribute(value=holder, attr="__setattr__"), args=[name, value]):
            is_super = isinstance(holder, ast.Call) and dotted(holder.func) == "super"
            yield NamedStore(ast.Name(scope.receiver_name) if is_super else holder, name, value, scope)
        case ast.Call(func=ast.Attribute(value=table, attr="update")) if owner := _owner(table):
            yield NamedStore(owner, None, None, scope)
        case ast.Call(func=ast.Attribute(value=table, attr="setdefault"), args=[name, value]) if owner := _owner(table):
            yield NamedStore(owner, name, value, scope)
        case ast.Subscript(ctx=ast.Store()) if owner := _owner(node.value):
            yield NamedStore(owner, node.slice, None, scope)
        case ast.Attribute(attr="__dict__", ctx=ast.Store()):
            yield NamedStore(node.value, None, None, scope)


def own_stores(method: Scope) -> list[NamedStore]:
    """Return where a method, or a function inside it, sets attributes of its own object by name."""
    own = ("self", "cls", method.receiver_name or "self")
    return [store for scope in method.within("") for store in named_stores(scope) if dotted(store.holder) in own]


def _owner(table: ast.expr) -> ast.expr | None:
    """Return the `x` of `x.__dict__` or `vars(x)`."""
    match table:
        case ast.Attribute(value=owner, attr="__dict__") | ast.Call(func=ast.Name(id="vars"), args=[owner]):
            return owner
    return None


@cache
def makes_globals(module: Module) -> bool:
    """Tell whether a module's code may give it names that no statement shows."""
    clues = ("globals", "exec", "modules", "locals", "vars")
    scopes = dict.fromkeys(scope for clue in clues for scope in module.scope.within(clue))
    return any(_may_write_globals(node, scope) for scope in scopes for node in scope.expressions)


def _may_write_globals(node: ast.AST, scope: Scope) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="exec")):
            return scope.symbol(node) == "builtins.exec"
        case ast.Call(func=ast.Name(id="globals" | "locals" | "vars" as name), args=[]):
            is_own_table = name == "globals" or scope.parent is None
            return is_own_table and scope.symbol(node) == f"builtins.{name}" and not _is_only_read(scope.parents[node])
        case ast.Subscript(value=ast.Name(id="modules") | ast.Attribute(attr="modules")):
            is_other_module = isinstance(node.slice, ast.Constant) and node.slice.value != scope.module.name
            return scope.symbol(node.value) == "sys.modules" and not is_other_module
    return False


def _is_only_read(use: ast.AST) -> bool:
    match use:
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.Attribute(attr="get" | "items" | "keys" | "values"):
            return True
    return False
