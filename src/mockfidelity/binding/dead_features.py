"""Whether a test that only the double passes leaves production with no other way to do the job.

`getattr(reply, "ok", False)` has none, and nor has `if not isinstance(reply, dict): return None`. These have one:

    getattr(reply, "ok", None) or reply.is_success
    reply.json() if hasattr(reply, "json") else json.loads(reply.body)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.scopes import Scope, dotted, end, last_name, start
from mockfidelity.binding.positions import carriers
from mockfidelity.binding.syntax import always_exits, ancestry, earlier

_REPORTING = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log", "print"})


def lacks_fallback(probe: ast.AST, scope: Scope) -> bool:
    """Tell whether production only gives up when a `hasattr`, `getattr` or `isinstance` says no."""
    if not isinstance(probe, ast.Call) or not probe.args:
        return False
    subject = ast.dump(probe.args[0])
    default = probe.args[2:] if last_name(probe) == "getattr" else []
    if not all(map(_is_constant, default)):
        return False
    instead = (node for each in carriers(probe, scope) for node in _instead(each, scope))
    others = [*default, *_beside(probe, scope), *instead]
    return not any(_works_on(subject, node) for node in others) and not _converts(probe, scope)


def _is_constant(node: ast.expr) -> bool:
    """A name in capitals or with an underscore first is a constant too, or a sentinel."""
    name = last_name(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
        return not any(isinstance(each, ast.Name | ast.Call) for each in ast.walk(node))
    return isinstance(node, ast.Constant | ast.UnaryOp) or name.isupper() or name.lstrip("_") in ("missing", "sentinel")


def _beside(probe: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Yield the other candidates for the same value: in an `or`, as a default, or as a variable's other values."""
    for child, parent in ancestry(probe, scope):
        match parent:
            case ast.BoolOp(op=ast.Or()):
                yield from (value for value in parent.values if value is not child)
            case ast.IfExp() if child is parent.orelse:
                yield from (parent.test, parent.body)
            case ast.Call() if last_name(parent) == "getattr" and child in parent.args[2:]:
                yield parent.args[0]
            case ast.Assign(targets=[ast.Name(id=name)]):
                values = (each.node for each in scope.index.definitions(name))
                yield from (value for value in values if isinstance(value, ast.expr) and value is not child)
        if isinstance(parent, ast.stmt):
            return


def _instead(value: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Yield what runs in place of the code that a test of the value guards."""
    is_negated = False
    for child, parent in ancestry(value, scope):
        match parent:
            case (
                ast.UnaryOp(op=ast.Not())
                | ast.Compare(ops=[ast.Is() | ast.Eq()], comparators=[ast.Constant(value=None)])
            ):
                is_negated = not is_negated
            case ast.IfExp() if child is parent.test:
                yield parent.body if is_negated else parent.orelse
                return
            case ast.If() if child is parent.test:
                yield from _other_branches(parent, is_negated, scope)
                return
        if isinstance(parent, ast.stmt):
            return


def _other_branches(statement: ast.If, is_negated: bool, scope: Scope) -> Iterator[ast.AST]:
    guarded, other = (statement.orelse, statement.body) if is_negated else (statement.body, statement.orelse)
    yield from other
    outer = scope.parents[statement]
    if always_exits(guarded) and not always_exits(other):
        # What follows the statement is for the other case alone.
        for child, parent in ancestry(statement, scope):
            later = (each for each in ast.iter_child_nodes(parent) if isinstance(each, ast.stmt))
            yield from (each for each in later if child in earlier(each, parent))
    # An earlier branch has asked the same object for another form of the same thing.
    if isinstance(outer, ast.If) and outer.orelse == [statement]:
        yield outer.test
    yield from (each.test for each in earlier(statement, outer) if isinstance(each, ast.If) and _returns_a_value(each))


def _returns_a_value(branch: ast.If) -> bool:
    last = branch.body[-1]
    return isinstance(last, ast.Return) and last.value is not None and not _is_constant(last.value)


def _works_on(subject: str, node: ast.AST) -> bool:
    """Tell whether code uses an object, other than to report it."""
    if isinstance(node, ast.Raise) or (isinstance(node, ast.Call) and last_name(node) in _REPORTING):
        return False
    if isinstance(node, ast.expr) and ast.dump(node) == subject:
        return True
    return any(_works_on(subject, child) for child in ast.iter_child_nodes(node))


def _converts(probe: ast.Call, scope: Scope) -> bool:
    """`if isinstance(reply, dict): reply = reply["body"]` only brings another form into line."""
    statement = next(parent for _, parent in ancestry(probe, scope) if isinstance(parent, ast.stmt))
    definitions = scope.index.definitions(dotted(probe.args[0]))
    return any(start(statement) < each.at <= end(statement) for each in definitions)
