"""Which well-known thing a name refers to, through any imports and aliases, and whatever else shares its name."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.reals import ClassObject, Frame, Function, Instance, Real, Routine, Special, arms
from mockfidelity.inference.engine import Api

_WRAPPERS = frozenset({"Annotated", "ReadOnly", "Required", "NotRequired", "ClassVar", "Final"})


def path_of(real: Real) -> str:
    """Return where a class or function is defined, or nothing for any other real."""
    if isinstance(real, ClassObject) and isinstance(real.of, Instance):
        return real.of.cls.path
    return real.path if isinstance(real, Function | Routine) else ""


def standard(path: str) -> str:
    return f"typing.{path.partition('.')[2]}" if path.startswith("typing_extensions.") else path


def paths(api: Api, node: ast.expr, frame: Frame) -> set[str]:
    """Return where each class or function that an expression can be is defined."""
    with api.aside():
        return {standard(path_of(arm)) for arm in arms(api.infer(node, frame))}


@cache
def parsed(text: str) -> ast.expr | None:
    """Return the expression in a quoted annotation."""
    try:
        return ast.parse(f"({text})", mode="eval").body
    except (SyntaxError, ValueError):
        return None


def _unquoted(node: ast.expr | None) -> ast.expr | None:
    return parsed(node.value) if isinstance(node, ast.Constant) and isinstance(node.value, str) else node


def bare_form(api: Api, annotation: ast.expr | None, frame: Frame) -> str:
    """Name the form of `typing` that is the whole of an annotation, as in `LIMIT: Final = 3`."""
    node = _unquoted(annotation)
    if not isinstance(node, ast.Name | ast.Attribute):
        return ""
    with api.aside():
        return next((arm.name for arm in arms(api.named(node, frame)) if isinstance(arm, Special)), "")


def forms(api: Api, annotation: ast.expr | None, frame: Frame) -> set[str]:
    """Name the forms at an annotation's head: `Annotated[NotRequired[int], 1]` has Annotated and NotRequired."""
    node = _unquoted(annotation)
    if not isinstance(node, ast.Subscript) or not (head := bare_form(api, node.value, frame)):
        return set()
    first = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
    return {head, *(forms(api, first, frame) if head in _WRAPPERS else ())}
