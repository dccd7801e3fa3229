"""Which names a statement such as `setattr(self, name, value)` sets."""

from __future__ import annotations

import ast

from mockfidelity.api.classes import Class
from mockfidelity.api.dynamic import NamedStore
from mockfidelity.api.reals import Frame, Instance, arms
from mockfidelity.api.scopes import Definition, Scope, Source, dotted, visible
from mockfidelity.inference.engine import Api


def is_closed(store: NamedStore) -> bool:
    """Tell whether all the names are written out where no subclass or other code can add to them."""
    loop = _loop(store)
    display = _display(loop.node, store.scope, None) if loop else None
    if not loop or not isinstance(display, ast.Tuple if display is not loop.node else ast.Tuple | ast.List | ast.Set):
        return isinstance(store.name, ast.Constant)
    return None not in _texts(display, loop)


def names(api: Api, store: NamedStore, cls: Class) -> set[object]:
    """Return the names that are known to be set on an instance of a class. There may be more."""
    if loop := _loop(store):
        return _texts(_display(loop.node, store.scope, cls), loop)
    with api.aside():
        given = arms(api.infer(store.name, Frame(store.scope))) if store.name else ()
    return {arm.literal for arm in given if isinstance(arm, Instance)}


def _loop(store: NamedStore) -> Definition | None:
    """Return the `for` around a store that gives it the name."""
    found = store.scope.index.definitions(dotted(store.name)) if store.name else []
    at = (getattr(store.name, "lineno", 0), getattr(store.name, "col_offset", 0))
    inside = [d for d in found if d.block and d.source is Source.ITERATED and d.block.holds(at)]
    is_reassigned = any(d.source is not Source.ITERATED for d in found)
    return inside[-1] if inside and not is_reassigned else None


def _display(node: ast.expr, scope: Scope, cls: Class | None) -> ast.expr | None:
    """Return the one value that a global, or an attribute of `self`, is defined as."""
    holder, _, name = dotted(node).rpartition(".")
    if not name:
        return node
    if holder:
        found = cls.find(name) if cls and holder == scope.receiver_name else None
        definitions = found[1] if found else []
    else:
        definitions = scope.index.definitions(name) or visible(scope.module.scope.index.definitions(name))
    is_plain = len(definitions) == 1 and definitions[0].source is Source.VALUE and not definitions[0].unpacked
    return definitions[0].node if is_plain else None


def _texts(display: ast.expr | None, loop: Definition) -> set[object]:
    """Return what the loop's variable is for each element, with None for what is no constant."""
    elements: list[ast.expr | None] = getattr(display, "elts", None) or getattr(display, "keys", [None])
    for index in loop.unpacked:
        rows = (getattr(element, "elts", []) for element in elements)
        elements = [row[index] if index is not None and index < len(row) else None for row in rows]
    return {element.value if isinstance(element, ast.Constant) else None for element in elements}
