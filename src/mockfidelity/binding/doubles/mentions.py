"""Find where a body of source names a member. What one run reached would miss skipped and deselected code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from mockfidelity.api.scopes import Module, Scope, last_name, start
from mockfidelity.api.sources import Sources


class Mentions:
    def __init__(self, sources: Sources, paths: list[str]) -> None:
        self._sources, self._paths = sources, paths
        self._indexes: dict[Module, dict[str, list[Any]]] = {}

    def of(self, name: str) -> Iterator[tuple[Any, Scope]]:
        """Yield each attribute, keyword, imported name and string that spells a name."""
        for path in self._paths:
            if name in self._sources.text(path) and isinstance(module := self._sources.at(path), Module):
                yield from ((node, module.scope.innermost(start(node))) for node in self._index(module).get(name, ()))

    def named(self, name: str) -> Iterator[tuple[Any, Scope]]:
        """Yield each read of a variable, or of an attribute, that has a name."""
        for path in self._paths:
            if name in self._sources.text(path) and isinstance(module := self._sources.at(path), Module):
                reads = (
                    n for n in ast.walk(module.tree) if isinstance(n, ast.Name | ast.Attribute) and last_name(n) == name
                )
                yield from ((node, module.scope.innermost(start(node))) for node in reads)

    def _index(self, module: Module) -> dict[str, list[Any]]:
        if module not in self._indexes:
            index = self._indexes[module] = {}
            for node in ast.walk(module.tree):
                match node:
                    case (
                        ast.Attribute(attr=name)
                        | ast.Constant(value=str(name))
                        | ast.alias(name=name)
                        | ast.keyword(arg=str(name))
                    ):
                        index.setdefault(name, []).append(node)
        return self._indexes[module]
