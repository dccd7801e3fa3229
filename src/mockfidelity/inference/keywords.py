"""What a function's body does with its `**kwargs`."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.scopes import Scope, dotted, last_name


@cache
def uses_of(scope: Scope, kwargs: str) -> tuple[list[ast.Call], set[object], bool]:
    """Return the calls that a function passes its `**kwargs` to, the keys it reads, and whether that is all."""
    forwards, keys, explained = [], set[object](), 0
    nodes = list(ast.walk(scope.node))
    for node in nodes:
        match node:
            case ast.Call(
                func=ast.Attribute(attr="get" | "pop" | "setdefault") as func, args=[ast.Constant() as key, *_]
            ) if dotted(func.value) == kwargs:
                keys.add(key.value)
            case ast.Call() if any(
                keyword.arg is None and dotted(keyword.value) == kwargs for keyword in node.keywords
            ):
                forwards.append(node)
            case ast.Subscript(slice=ast.Constant() as key) if dotted(node.value) == kwargs:
                keys.add(key.value)
            case ast.Compare(left=ast.Constant() as key, comparators=[container]) if dotted(container) == kwargs:
                keys.add(key.value)
            case _:
                continue
        explained += 1
    is_whole = explained == sum(isinstance(node, ast.Name) and node.id == kwargs for node in nodes)
    bare_calls = (node for node in nodes if isinstance(node, ast.Call) and not node.args)
    return forwards, keys, is_whole and not any(dotted(call.func) in ("locals", "vars") for call in bare_calls)


@cache
def checked_against(scope: Scope, kwargs: str) -> frozenset[object] | None:
    """If a function raises on each keyword that it does not know, return every string that it may know them by.

    So does `if kwargs: raise ...` after popping some, and `for key in kwargs: if key not in known: raise ...`.
    """
    strings = {node.value for node in ast.walk(scope.node) if isinstance(node, ast.Constant)}
    for statement in scope.statements:
        match statement:
            case ast.If(test=ast.Name(id=name), body=[*_, ast.Raise()]) if name == kwargs:
                forwards, _, _ = uses_of(scope, kwargs)
                return frozenset(strings) if not forwards and _is_only_popped(scope, kwargs, statement) else None
            case ast.For(
                iter=source,
                body=[ast.If(test=ast.Compare(ops=[ast.NotIn()], comparators=[known]), body=[*_, ast.Raise()]), *_],
            ) if _mentions(source, kwargs) and _is_written_out(known, scope):
                return frozenset(strings)
    return None


def _mentions(tree: ast.AST, name: str) -> bool:
    """Generated clients reach their keywords through `locals()["kwargs"]`."""
    return any(name in (getattr(node, "id", None), getattr(node, "value", None)) for node in ast.walk(tree))


def _is_only_popped(scope: Scope, kwargs: str, check: ast.If) -> bool:
    for node in scope.nodes(ast.Name, kwargs):
        if node.id == kwargs and node.lineno < check.lineno:
            user = scope.parents[node]
            call = scope.parents.get(user)
            is_pop = isinstance(call, ast.Call) and last_name(call) == "pop" and isinstance(call.args[0], ast.Constant)
            if not is_pop and not isinstance(user, ast.Compare):
                return False
    return True


def _is_written_out(known: ast.expr, scope: Scope) -> bool:
    """Tell whether a collection is a display of strings, or a local that only ever gets such displays and strings."""
    if not isinstance(known, ast.Name):
        return all(
            isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Load) for node in ast.walk(known)
        )
    values = [each.node for each in scope.index.definitions(known.id)]
    calls = (call for call in scope.nodes(ast.Call, known.id) if dotted(call.func).startswith(f"{known.id}."))
    values += [given for call in calls for given in call.args]
    return bool(values) and all(not isinstance(each, ast.Name) and _is_written_out(each, scope) for each in values)
