"""Which of a module's names are meant for others, as opposed to those that it only uses."""

from __future__ import annotations

import ast

from mockfidelity.api.scopes import Definition, Module, Source, visible
from mockfidelity.api.sources import Sources

_MAX_STARS = 4


def _all(module: Module) -> set[str] | None:
    definitions = [d for d in visible(module.scope.index.names.get("__all__", [])) if d.node]
    nodes = [node for definition in definitions for node in ast.walk(definition.node)]
    is_computed = any(isinstance(node, ast.Attribute | ast.comprehension | ast.alias) for node in nodes)
    return None if is_computed or not nodes else {str(node.value) for node in nodes if isinstance(node, ast.Constant)}


def exported(sources: Sources, name: str, strictly: bool, depth: int = _MAX_STARS) -> set[str]:
    """Return a module's exports. A type checker, `strictly`, counts no plain import from a sibling module as one."""
    module = sources.module(name)
    if not isinstance(module, Module):
        return set()
    index, listed = module.scope.index, _all(module)

    def is_meant(definition: Definition) -> bool:
        if definition.source is not Source.IMPORT or definition.target.asname == definition.target.name:
            return True
        if strictly or listed is not None or module.is_stub or not isinstance(definition.node, ast.ImportFrom):
            return False
        return module.imported(definition.node).partition(".")[0] == name.partition(".")[0]

    names = {name for name, definitions in index.names.items() if any(map(is_meant, visible(definitions)))}
    for star in index.stars if depth and listed is None else ():
        source = sources.module(module.imported(star))
        if isinstance(source, Module):
            names |= _all(source) or exported(sources, source.name, strictly, depth - 1)
    return names | (listed or set())
