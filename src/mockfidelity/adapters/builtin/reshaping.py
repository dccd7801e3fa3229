"""Find what may give a model attributes that its `class` statement does not show. Both ORMs' adapters ask this.

A model is closed only if all that shapes it is understood. Each function here returns a reason for doubt, if any.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from mockfidelity import adapters as a

# A value is still being handed on while it is only a part of one of these.
_CARRIERS = (ast.Tuple, ast.List, ast.Set, ast.Dict, ast.keyword, ast.Starred)


def foreign(lineage: list[a.ClassView]) -> list[a.ClassView]:
    """Return the classes that come from some library, given a lineage that is without the ORM's own."""
    return [each for each in lineage if not each.is_project and package_of(each.path) not in sys.stdlib_module_names]


def package_of(path: str) -> str:
    return path.partition(".")[0]


def by_attribute(lineage: list[a.ClassView], understood: tuple[str, ...], hooks: tuple[str, ...]) -> str:
    """Find an attribute whose value is handed the class as that is made, through one of its methods, the `hooks`."""
    for view in lineage:
        for written in view.attributes:
            call = written.value
            if call and call.is_call and _may_have_hook(call, understood, hooks):
                return f"{view.name}.{written.name} may add attributes to its model"
    return ""


def _may_have_hook(call: a.Expression, understood: tuple[str, ...], hooks: tuple[str, ...]) -> bool:
    is_known = call.path.startswith(understood) or package_of(call.path) in sys.stdlib_module_names
    for made in a.arms(call.real()):
        if isinstance(made, a.Unknown) and not is_known:
            return True
        lineage = a.ClassView.of(call.api, made.cls).lineage if isinstance(made, a.Instance) else []
        for view in lineage:
            if view.path.startswith(understood) or package_of(view.path) in sys.stdlib_module_names:
                continue
            if any(map(view.defines, hooks)) or None in view.instance.cls.bases:
                return True
    return False


def by_library_call(api: a.Api, lineage: list[a.ClassView], understood: tuple[str, ...]) -> str:
    """Find a call such as `history.register(Order)`, which is made at start-up to a library that is not understood."""
    for view in (each for each in lineage if each.is_project):
        for mention in a.mentions(api, view.name):
            if _is_at_start_up(mention) and mention.name and mention.path == view.path:
                for call in _takers(api, mention):
                    if not _is_understood(call, understood):
                        return f"{view.name} is handed to {call.name}(), which may add to it"
    return ""


def _is_at_start_up(mention: a.Expression) -> bool:
    if mention.function is None:
        return not mention.frame.scope.is_class
    return mention.function.name == "ready"


def _takers(api: a.Api, value: a.Expression, hops: int = 3) -> Iterator[a.Expression]:
    """Yield the calls that are handed a value, also by way of a list, a variable or a loop."""
    while isinstance(value.parent.node, _CARRIERS):
        value = value.parent
    match value.parent.node:
        case ast.Call(func=callee) if callee is not value.node:
            yield value.parent
        case (
            ast.Assign(targets=[target], value=source)
            | ast.AnnAssign(target=target, value=source)
            | ast.For(target=target, iter=source)
            | ast.comprehension(target=target, iter=source)
        ) if source is value.node and hops:
            for name in (node.id for node in ast.walk(target) if isinstance(node, ast.Name)):
                for later in a.mentions(api, name):
                    if later.is_name and later.frame.scope is value.frame.scope and later.node not in ast.walk(target):
                        yield from _takers(api, later, hops - 1)


def _is_understood(call: a.Expression, understood: tuple[str, ...]) -> bool:
    """What the project's own functions do to a class is found where they do it."""
    path = call.path or call.frame.scope.symbol(call.head.node) or ""
    package = package_of(path)
    return path.startswith(understood) or package in sys.stdlib_module_names or call.api.sources.is_project(package)


def by_name(api: a.Api, model: a.Instance, name: str, setter: str, places: tuple[int, int], also: str = "") -> str:
    """Find a call such as `setattr(Order, label, ...)` that may give a model's class this `name`.

    `places` are the positions of the class and of the name among the arguments. The class is the receiver at -1.
    """
    for call in filter(None, (mention.call for mention in a.mentions(api, setter, also))):
        given = [*call.items, call.holder]
        # The ORM's own calls are what its adapter models.
        if len(call.items) <= max(places) or package_of(call.module) in ("django", "sqlalchemy"):
            continue
        holder, label = given[places[0]], given[places[1]].constant
        is_computed = not isinstance(label, str) and api.sources.is_project(package_of(call.module))
        if (label == name or is_computed) and _may_be_class(holder, model, is_any=setter != "setattr" or label == name):
            return f"{call.module} adds attributes to models with {setter}()"
    return ""


def _may_be_class(holder: a.Expression, model: a.Instance, is_any: bool) -> bool:
    """`is_any` says what to make of a holder that cannot be followed."""
    function = holder.function
    # A field does this to the model that declares it, which `by_attribute` finds.
    if function and function.name == "contribute_to_class":
        return False
    for arm in a.arms(holder.real()):
        if isinstance(arm, a.ClassObject) and isinstance(arm.of, a.Instance):
            if arm.of.cls in model.cls.mro:
                return True
        elif isinstance(arm, a.Unknown) and is_any:
            return True
    return False
