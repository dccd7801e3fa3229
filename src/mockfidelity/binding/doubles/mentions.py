"""Find where a body of source names a member. What one run reached would miss skipped and deselected code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources

_NAMING = {ast.Name: "id", ast.Attribute: "attr", ast.Constant: "value", ast.alias: "name", ast.keyword: "arg"}


@cache
def _by_name(scope: Scope) -> dict[str, list[Any]]:
    index: dict[str, list[Any]] = {}
    for node in scope.expressions:
        if (field := _NAMING.get(type(node))) and type(name := getattr(node, field)) is str:
            index.setdefault(name, []).append(node)
    return index


def spells(text: str, name: str) -> bool:
    """Tell whether a text has a name as a whole word. This only narrows which files to parse."""
    return name in text and re.search(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)", text) is not None


class Mentions:
    def __init__(self, sources: Sources, paths: list[str]) -> None:
        self._sources, self._paths = sources, paths

    def _all(self, name: str) -> Iterator[tuple[Any, Scope]]:
        for path in self._paths:
            if spells(self._sources.text(path), name) and isinstance(module := self._sources.at(path), Module):
                for scope in module.scope.within(name):
                    yield from ((node, scope) for node in _by_name(scope).get(name, ()))

    def of(self, name: str) -> Iterator[tuple[Any, Scope]]:
        """Yield each attribute, keyword, imported name and string that spells a name."""
        return (each for each in self._all(name) if not isinstance(each[0], ast.Name))

    def named(self, name: str) -> Iterator[tuple[Any, Scope]]:
        """Yield each read of a variable, or of an attribute, that has a name."""
        return (each for each in self._all(name) if isinstance(each[0], ast.Name | ast.Attribute))
