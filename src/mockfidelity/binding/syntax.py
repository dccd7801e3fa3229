"""Where an expression stands in production: its node, what it is used for, and the tests that lead to it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from mockfidelity.api.scopes import Module, Scope, dotted, end, last_name, start
from mockfidelity.core.sightings import Op, Site

_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")


@cache
def _by_span(scope: Scope) -> dict[object, Any]:
    spanned = (node for node in scope.parents if isinstance(node, ast.expr | ast.alias))
    # Before Python 3.12 the parts of an f-string all have the whole string's span.
    return {
        (start(node), end(node)): node for node in spanned if not isinstance(node, ast.Constant | ast.FormattedValue)
    }


def locate(module: Module, site: Site) -> tuple[Any, Scope]:
    """Return a site's node, or None if the file has changed, with the scope that holds it."""
    scope = module.scope.innermost((site.line, site.column))
    node = _by_span(scope).get(((site.line, site.column), (site.end_line, site.end_column)))
    return node, scope


def ancestry(node: ast.AST, scope: Scope) -> Iterator[tuple[Any, Any]]:
    """Yield each node with its parent, out to the scope."""
    table = scope.parents
    while node in table:
        yield node, table[node]
        node = table[node]


def always_exits(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return always_exits(last.body) and always_exits(last.orelse)
    call = last.value if isinstance(last, ast.Expr) else None
    return isinstance(last, _EXITS) or (isinstance(call, ast.Call) and dotted(call.func) in ("sys.exit", "exit"))


def spells(tree: ast.AST, word: str) -> bool:
    """Tell whether code has a word as a whole string or as a keyword."""
    return bool(word) and any(
        (isinstance(node, ast.Constant) and node.value == word) or (isinstance(node, ast.keyword) and node.arg == word)
        for node in ast.walk(tree)
    )


def refers_to(tree: ast.AST, name: str) -> bool:
    """Tell whether code has a name as a variable, an attribute, an import or a quoted annotation."""
    fields = ("id", "attr", "name", "value")
    return any(getattr(node, field, None) == name for node in ast.walk(tree) for field in fields)


def words(node: ast.AST) -> set[str]:
    """Split the last name of an expression: `api.serverVersion` and `SERVER_VERSION` both give server and version."""
    return {word.lower() for word in _WORD.findall(last_name(node))}


def origins(node: ast.AST, scope: Scope, hops: int = 3) -> Iterator[str]:
    """Spell the variables and attribute chains that a value is, or was got from."""
    return map(_spelt, origin_nodes(node, scope, hops))


def origin_nodes(node: ast.AST, scope: Scope, hops: int = 3) -> Iterator[ast.expr]:
    """For `cursor` after `cursor = db.open()`, yield `cursor`, `db.open()`, `db.open` and `db`."""
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript | ast.Await):
        yield node
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name) and node.id != scope.receiver_name:
        yield node
        for definition in scope.index.definitions(node.id) if hops else ():
            if isinstance(definition.node, ast.expr):
                yield from origin_nodes(definition.node, scope, hops - 1)


_spelt = cache(ast.unparse)


def earlier(node: ast.AST, parent: ast.AST) -> list[Any]:
    """Return the statements before one in its block."""
    blocks = (getattr(parent, name, None) for name in ("body", "orelse", "finalbody"))
    return next((block[: block.index(node)] for block in blocks if isinstance(block, list) and node in block), [])


def conditions(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.expr, bool | None]]:
    """Yield the tests on the way to a node, with the outcome that leads to it, or None if either may."""
    for child, parent in ancestry(node, scope):
        match parent:
            case ast.If() | ast.While() if child is not parent.test:
                yield from _split(parent.test, child in parent.body)
            case ast.IfExp() if child is not parent.test:
                yield from _split(parent.test, child is parent.body)
            case ast.BoolOp():
                for value in parent.values[: parent.values.index(child)]:
                    yield from _split(value, isinstance(parent.op, ast.And))
            case ast.match_case(guard=ast.expr() as guard) if child is not guard:
                yield from _split(guard, True)
            case ast.comprehension() if child in parent.ifs:
                for test in parent.ifs[: parent.ifs.index(child)]:
                    yield from _split(test, True)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() if child not in parent.generators:
                for test in (test for loop in parent.generators for test in loop.ifs):
                    yield from _split(test, True)
        for statement in earlier(child, parent):
            yield from _exits(statement)


@cache
def _exits(statement: ast.stmt) -> list[tuple[ast.expr, bool | None]]:
    return list(_exit_tests(statement))


def _exit_tests(statement: ast.stmt) -> Iterator[tuple[ast.expr, bool | None]]:
    if isinstance(statement, ast.Assert):
        yield from _split(statement.test, True)
    elif isinstance(statement, ast.If) and always_exits(statement.body):
        yield from _split(statement.test, False)
        for inner in statement.orelse:
            yield from _exit_tests(inner)
    elif isinstance(statement, ast.If) and always_exits(statement.orelse):
        yield from _split(statement.test, True)
    elif isinstance(statement, ast.If | ast.Try | ast.With):
        for node in ast.walk(statement):
            if isinstance(node, ast.If) and (always_exits(node.body) or always_exits(node.orelse)):
                yield node.test, None


def _split(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool | None]]:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _split(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        for value in test.values:
            yield from _split(value, outcome)
    else:
        yield test, None if isinstance(test, ast.BoolOp) else outcome


def operand_of(site: Site, node: Any) -> Any:
    """Return the expression whose value the operation is done to."""
    is_builtin_call = site.op is Op.PROBE or getattr(node, "attr", None) != site.member
    return node.value if site.member and site.op is not Op.IMPORT and not is_builtin_call else node


def caught_around(node: ast.AST, scope: Scope) -> Iterator[ast.expr | None]:
    """Yield each class that a handler around a call names, with None for a bare `except`."""
    for child, parent in ancestry(node, scope):
        for handler in parent.handlers if isinstance(parent, ast.Try) and child in parent.body else ():
            yield from handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
