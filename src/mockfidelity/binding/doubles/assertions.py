"""Read a test's assertions on mocks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from mockfidelity.api.scopes import Scope, last_name
from mockfidelity.binding.offer import Slip
from mockfidelity.binding.syntax import ancestry

ASSERTIONS = (
    *("assert_called", "assert_called_once", "assert_called_with", "assert_called_once_with", "assert_any_call"),
    *("assert_has_calls", "assert_not_called", "assert_awaited", "assert_awaited_once", "assert_awaited_with"),
    *("assert_awaited_once_with", "assert_any_await", "assert_has_awaits", "assert_not_awaited"),
)
_COUNTS = ("call_count", "await_count")
RECORDS = ("called", *_COUNTS, "call_args", "call_args_list", "mock_calls", "await_args", "await_args_list")
_DENIALS = ("assertFalse", "assertIsNone")
_EQUALITIES = ("assertEqual", "assertIs", "assertListEqual", "assertCountEqual")


def attributes_at(scope: Scope, line: int, name: str) -> list[ast.Attribute]:
    """Return the reads of an attribute that a traceback would put on a line."""
    found = (node for node in scope.nodes(ast.Attribute, name) if node.attr == name)
    return [node for node in found if node.lineno <= line <= node.end_lineno and isinstance(node.ctx, ast.Load)]


def _is_nothing(node: ast.expr) -> bool:
    is_empty = isinstance(node, ast.List) and not node.elts
    return is_empty or (isinstance(node, ast.Constant) and node.value in (0, None))


def _is_asserted(node: ast.AST, scope: Scope) -> bool:
    parent = scope.parents.get(node)
    match parent:
        case ast.BoolOp(op=ast.And()):
            return _is_asserted(parent, scope)
        case ast.Call(args=[first, *_]) if last_name(parent) == "assertTrue":
            return first is node
    return isinstance(parent, ast.Assert) and parent.test is node


def denies_calls(node: ast.expr, scope: Scope) -> bool:
    """Tell whether a read of a mock's record is an assertion that the mock was never called."""
    parent = scope.parents.get(node)
    match parent:
        case ast.Call(func=func) if func is node:
            return True
        case ast.Call(func=ast.Name(id="len")):
            return denies_calls(parent, scope)
        case ast.UnaryOp(op=ast.Not()):
            return _is_asserted(parent, scope)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() | ast.LtE()], comparators=[right]):
            return (_is_nothing(left) or _is_nothing(right)) and _is_asserted(parent, scope)
        case ast.Compare(ops=[ast.NotIn()], comparators=[record]):
            return record is node and _is_asserted(parent, scope)
        case ast.Call(args=[first, second, *_]) if last_name(parent) in _EQUALITIES:
            return _is_nothing(first) or _is_nothing(second)
    return isinstance(parent, ast.Call) and last_name(parent) in _DENIALS


def _may_be_meant_to_raise(node: ast.AST, scope: Scope) -> bool:
    """A bare read is a test of its own where something around it waits for the error."""
    for child, parent in ancestry(node, scope):
        if isinstance(parent, ast.Try) and parent.handlers and child in parent.body:
            return True
        managers = [last_name(item.context_expr) for item in parent.items] if isinstance(parent, ast.With) else []
        if any(name.startswith(("raises", "assertRaises")) for name in managers):
            return True
    return False


def _does_nothing(node: ast.AST, scope: Scope) -> bool:
    is_dropped = isinstance(scope.parents.get(node), ast.Expr) and not _may_be_meant_to_raise(node, scope)
    return is_dropped or _is_asserted(node, scope)


def slips(scope: Scope) -> Iterator[tuple[ast.Attribute, Slip]]:
    """Yield the assertions that are named and never called, and the comparisons that nothing asserts."""
    nodes: list[Any] = [*scope.nodes(ast.Attribute, "call"), *scope.nodes(ast.Attribute, "await")]
    for node in dict.fromkeys(nodes):
        parent = scope.parents.get(node)
        if node.attr in ASSERTIONS and _does_nothing(node, scope):
            yield node, Slip.UNCALLED
        elif node.attr in _COUNTS and isinstance(parent, ast.Compare) and isinstance(scope.parents[parent], ast.Expr):
            yield node, Slip.UNASSERTED


def meant_by(name: str) -> list[str]:
    """Return the assertions that a name is a misspelling of, if it reads like one."""
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    words = re.sub(r"^(assert|verify|check|was|is|has_been)_", "", snake)
    if snake.startswith("assert_") or re.match(r"((not|never)_)?(called|awaited)(_|$)", words):
        return get_close_matches(f"assert_{words}", ASSERTIONS, 1, 0)
    return get_close_matches(snake, ASSERTIONS, 1, 0.85) or get_close_matches(f"assert_{snake}", ASSERTIONS, 1, 0.95)


def is_idle(node: ast.Attribute, scope: Scope) -> bool:
    """Tell whether a line only takes a mock's new child, or what calling that gives, to be true."""
    parent = scope.parents.get(node)
    return _does_nothing(parent if isinstance(parent, ast.Call) and parent.func is node else node, scope)
