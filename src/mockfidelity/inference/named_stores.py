"""Which names a statement such as `setattr(self, name, value)` sets."""

from __future__ import annotations

import ast

from mockfidelity.api.classes import Class
from mockfidelity.api.dynamic import NamedStore
from mockfidelity.api.reals import ClassObject, Frame, Instance, Real, arms
from mockfidelity.api.scopes import Definition, Scope, Source, dotted, visible
from mockfidelity.inference.engine import Api

# None stands for elements that cannot be read, or that other code may add.
Elements = list[ast.expr | None]
_MAX_HOPS = 8


def is_closed(api: Api, store: NamedStore, cls: Class | None = None) -> bool:
    """Tell whether all the names are written out: for this very class, or else where no subclass can add to them."""
    loop = _loop(store)
    return None not in _texts(api, loop, cls) if loop else isinstance(store.name, ast.Constant)


def names(api: Api, store: NamedStore, cls: Class) -> set[object]:
    """Return the names that are known to be set on an instance of a class. There may be more."""
    if loop := _loop(store):
        return _texts(api, loop, cls)
    with api.aside():
        given = arms(api.infer(store.name, Frame(store.scope))) if store.name else ()
    return {arm.literal for arm in given if isinstance(arm, Instance)}


def values(api: Api, instance: Instance, name: str) -> list[Real]:
    """Return what an object's methods put in one attribute by its literal name, as a frozen dataclass's must."""
    stores = (store for cls in instance.cls.mro if cls.module.is_project for _, store in cls.named_stores)
    return [
        api.infer(store.value, Frame(store.scope, instance if store.scope.receiver_name else None))
        for store in stores
        if store.value and isinstance(store.name, ast.Constant) and store.name.value == name
    ]


def _loop(store: NamedStore) -> Definition | None:
    """Return the `for` around a store that gives it the name."""
    found = store.scope.index.definitions(dotted(store.name)) if store.name else []
    at = (getattr(store.name, "lineno", 0), getattr(store.name, "col_offset", 0))
    inside = [d for d in found if d.block and d.source is Source.ITERATED and d.block.holds(at)]
    is_reassigned = any(d.source is not Source.ITERATED for d in found)
    return inside[-1] if inside and not is_reassigned else None


def _elements(api: Api, node: ast.expr, scope: Scope, cls: Class | None, trusts_lists: bool, hops: int = 0) -> Elements:
    """Read a display, also through names and sums, as in `fields = Base.fields + ("port",)`."""
    match node:
        case ast.Tuple():
            return [*node.elts]
        case ast.List(elts=written) | ast.Set(elts=written) | ast.Dict(keys=written):
            # One that has a name can be added to.
            may_grow = hops > 0 and not (trusts_lists and scope.is_class and written)
            return [*written, None] if may_grow else [*written]
        case ast.BinOp(op=ast.Add()):
            return [
                each
                for side in (node.left, node.right)
                for each in _elements(api, side, scope, cls, trusts_lists, hops)
            ]
    match _definitions(api, node, scope, cls) if hops < _MAX_HOPS else []:
        case [Definition(source=Source.VALUE, unpacked=()) as only]:
            return _elements(api, only.node, only.scope, None, trusts_lists, hops + 1)
    return [None]


def _definitions(api: Api, node: ast.expr, scope: Scope, cls: Class | None) -> list[Definition]:
    if isinstance(node, ast.Name):
        return scope.index.definitions(node.id) or visible(scope.module.scope.index.definitions(node.id))
    if not isinstance(node, ast.Attribute):
        return []
    if dotted(node.value) != scope.receiver_name:
        with api.aside():
            holder = api.infer(node.value, Frame(scope))
        cls = holder.of.cls if isinstance(holder, ClassObject) and isinstance(holder.of, Instance) else None
    found = cls and cls.find(node.attr)
    return [*found[1], *(store for each in cls.mro for store in each.stores(node.attr))] if cls and found else []


def _texts(api: Api, loop: Definition, cls: Class | None) -> set[object]:
    """Return what the loop's variable is for each element, with None for what is no constant."""
    # What is absent from one class's own list is only ever likely to be absent, so that list may be taken as written.
    elements = _elements(api, loop.node, loop.scope, cls, trusts_lists=cls is not None)
    for index in loop.unpacked:
        rows = (getattr(element, "elts", []) for element in elements)
        elements = [row[index] if index is not None and index < len(row) else None for row in rows]
    return {element.value if isinstance(element, ast.Constant) else None for element in elements}
