"""Which of a module's names are meant for others, as opposed to those that it only uses."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.scopes import Definition, Module, Source, visible
from mockfidelity.api.sources import Sources

_MAX_STARS = 4


@cache
def _all(module: Module) -> frozenset[str] | None:
    """Return what `__all__` lists, unless the module has none or computes it."""
    definitions = [d for d in visible(module.scope.index.definitions("__all__")) if d.node]
    nodes = [node for definition in definitions for node in ast.walk(definition.node)]
    is_computed = any(isinstance(node, ast.Attribute | ast.comprehension | ast.alias) for node in nodes)
    is_computed |= any(isinstance(node, ast.Name) and node.id != "__all__" for node in nodes)
    if not nodes or is_computed or "__all__." in module.text:
        return None
    return frozenset(str(node.value) for node in nodes if isinstance(node, ast.Constant))


def is_left_by_star(module: Module, name: str) -> bool:
    """Tell whether `from module import *` surely does not bring a name."""
    if (listed := _all(module)) is not None:
        return name not in listed
    if "__all__" in module.text:
        return False
    # What a stub imports for its own annotations is not in the real module.
    own = module.scope.index.definitions(name) if module.is_stub else []
    is_borrowed = bool(own) and all(d.source is Source.IMPORT and d.target.asname != d.target.name for d in own)
    return is_borrowed or name.startswith("_")


def exports(sources: Sources, home: str, name: str, strictly: bool = False, depth: int = _MAX_STARS) -> bool:
    """Tell whether a module means to offer a name. A type checker, `strictly`, counts no sibling's plain import."""
    module = sources.module(home)
    if not isinstance(module, Module):
        return False
    index, listed = module.scope.index, _all(module)

    def is_meant(definition: Definition) -> bool:
        if definition.source is not Source.IMPORT or definition.target.asname == definition.target.name:
            return True
        if strictly or listed is not None or module.is_stub or not isinstance(definition.node, ast.ImportFrom):
            return False
        # `_package` is where `package` keeps its implementation.
        return module.imported(definition.node).partition(".")[0].lstrip("_") == home.partition(".")[0].lstrip("_")

    def hands_on(star: ast.ImportFrom) -> bool:
        source = sources.module(module.imported(star))
        if not isinstance(source, Module):
            return False
        return (
            name in offered if (offered := _all(source)) else exports(sources, source.name, name, strictly, depth - 1)
        )

    if name in (listed or ()) or any(map(is_meant, visible(index.definitions(name)))):
        return True
    return listed is None and depth > 0 and any(map(hands_on, reversed(index.stars)))
