"""Find a function in a file by its qualified name, and tell what it spells. Stored results refer to code this way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def definitions(node: ast.AST, qualified_name: str) -> Iterator[ast.AST]:
    """Yield each definition with this name. A property and its setter share one, and the empty name is the module."""
    if not qualified_name:
        yield node
        return
    first, _, rest = qualified_name.partition(".")
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _SCOPES):
            yield from definitions(child, qualified_name)
        elif child.name == first:
            yield from definitions(child, rest)


def names(node: ast.AST, member: str) -> bool:
    """Tell whether a node spells a member, as `x.member`, `member()`, `member=`, `def member` or "pkg.member" does."""
    match node:
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.alias(name=name) | ast.keyword(arg=str(name)):
            return name == member
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name == member
        case ast.Constant(value=str(text)):
            return member in text.split(".")
    return False


def lines_naming(definition: ast.AST, member: str) -> set[int]:
    """Return the lines of a function's body that spell a member."""
    body = (node for statement in getattr(definition, "body", ()) for node in ast.walk(statement))
    nodes = (node for node in body if names(node, member))
    return {getattr(node, "end_lineno", 0) for node in nodes}
