"""What production does about a key that the real's data lacks."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.scopes import Scope, end
from mockfidelity.binding.syntax import ancestry, conditions


def _keys(tree: ast.AST, subject: ast.expr) -> Iterator[object]:
    """Yield the keys that an expression looks up in a subject."""
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(value=holder, slice=ast.Constant() as key)
                | ast.Compare(left=ast.Constant() as key, ops=[ast.In() | ast.NotIn()], comparators=[holder])
                | ast.Call(func=ast.Attribute(value=holder, attr="get" | "pop"), args=[ast.Constant() as key, *_])
            ) if ast.dump(holder) == ast.dump(subject):
                yield key.value


def _is_tested(name: str, node: ast.AST, scope: Scope) -> bool:
    return any(getattr(each, "id", "") == name for test, _ in conditions(node, scope) for each in ast.walk(test))


def alternatives(operand: ast.expr, key: str | None, scope: Scope) -> set[object]:
    """Return the keys that production tries before or after one that it can do without."""
    is_optional = not isinstance(scope.parents[operand], ast.Subscript)
    choices: list[ast.AST] = []
    for _, parent in ancestry(operand, scope):
        match parent:
            case ast.BoolOp(op=ast.Or()) | ast.Call(func=ast.Attribute(attr="get"), args=[_, _]) if is_optional:
                choices.append(parent)
            case ast.Assign(targets=[ast.Name(id=name)]) if is_optional:
                # A later value for the same variable, under a test of the first.
                later = (d.node for d in scope.index.definitions(name) if d.node and d.at > end(parent))
                choices += [value for value in later if _is_tested(name, value, scope)]
            case ast.IfExp() if key in _keys(parent.test, operand):
                choices.append(parent.orelse)
            case ast.If() if key in _keys(parent.test, operand) and (
                is_optional or operand not in ast.walk(parent.test)
            ):
                outer = scope.parents[parent]
                choices += [outer.test] if isinstance(outer, ast.If) and outer.orelse == [parent] else []
                choices += [getattr(branch, "test", branch) for branch in parent.orelse[:1]]
    return {found for choice in choices for found in _keys(choice, operand)}
