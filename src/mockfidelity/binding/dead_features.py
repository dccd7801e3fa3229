"""Whether a test that only the double passes leaves production with nothing else that does the job."""

from __future__ import annotations

import ast

from mockfidelity.api.scopes import Scope, dotted, end, start
from mockfidelity.binding.syntax import always_exits


def lacks_fallback(probe: ast.AST, scope: Scope) -> bool:
    """Tell whether nothing at all happens when a `hasattr`, `getattr` or `isinstance` says no."""
    test = _test_of_result(probe, scope) or probe
    while isinstance(parent := scope.parents.get(test), ast.BoolOp) and isinstance(parent.op, ast.And):
        test = parent
    if not isinstance(parent, ast.If | ast.IfExp) or parent.test is not test:
        return False
    outer = scope.parents.get(parent)
    if isinstance(parent, ast.IfExp):
        is_one_choice = isinstance(outer, ast.IfExp | ast.BoolOp) or _is_assigned_again(outer, scope)
        return _is_none(parent.orelse) and not is_one_choice
    is_last_resort = isinstance(outer, ast.If) and parent in outer.orelse
    # `if isinstance(reply, dict): reply = reply["body"]` only brings another form into line.
    subject = dotted(probe.args[0]) if isinstance(probe, ast.Call) and probe.args else ""
    is_converting = any(start(parent) < each.at <= end(parent) for each in scope.index.definitions(subject))
    return not (parent.orelse or always_exits(parent.body) or is_last_resort or is_converting)


def _is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_assigned_again(statement: ast.AST | None, scope: Scope) -> bool:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return any(len(scope.index.definitions(dotted(target))) > 1 for target in targets)


def _test_of_result(probe: ast.AST, scope: Scope) -> ast.AST | None:
    """After `hook = getattr(x, "hook", None)`, return the `hook` or `hook is not None` of the one `if` that uses it."""
    match scope.parents.get(probe):
        case ast.Assign(targets=[ast.Name(id=name)]) as statement if not _is_assigned_again(statement, scope):
            reads = [node for node in scope.nodes(ast.Name, name) if node.id == name and start(node) > end(statement)]
        case _:
            return None
    match scope.parents[reads[0]] if reads else None:
        case ast.If() as branch:
            test: ast.AST = reads[0]
        case ast.Compare(ops=[ast.IsNot()]) | ast.Call(func=ast.Name(id="callable")) as test:
            branch = scope.parents[test]
        case _:
            return None
    return test if end(reads[-1]) <= end(branch) else None
