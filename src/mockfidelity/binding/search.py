"""Find callers, subclasses and assignments in a body of source, parsing only the files whose text suggests one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from mockfidelity.api.scopes import Definition, Module, Scope, last_name
from mockfidelity.api.sources import Sources


class Search:
    def __init__(self, sources: Sources, paths: list[str]) -> None:
        self._sources, self._paths = sources, paths
        self.calls = cache(self._calls)
        self.stores = cache(self._stores)
        self.classes_with = cache(self._classes_with)
        self.files = cache(self._files)

    def _files(self, word: str, pattern: str) -> list[str]:
        search = re.compile(pattern.replace("WORD", re.escape(word)), re.MULTILINE).search
        return [path for path in self._paths if word in (text := self._sources.text(path)) and search(text)]

    def _scopes(self, paths: list[str], clue: str) -> Iterator[Scope]:
        waiting = [module.scope for path in paths if isinstance(module := self._sources.at(path), Module)]
        while waiting:
            scope = waiting.pop(0)
            if clue in scope.text:
                yield scope
                waiting.extend(scope.child(node) for node in scope.index.nested)

    def _calls(self, name: str, most_files: int) -> list[tuple[ast.Call, Scope]] | None:
        """Return the calls of anything by this name, or None if too many files have one."""
        paths = self.files(name, r"WORD(?<!def WORD)(?<!\wWORD)\(")
        if len(paths) > most_files:
            return None
        scopes = self._scopes(paths, f"{name}(")
        return [(call, s) for s in scopes for call in s.nodes(ast.Call, name) if last_name(call.func) == name]

    def _stores(self, name: str) -> list[Definition]:
        """Return the assignments to an attribute of this name, other than a method's to its own object."""
        paths = self.files(f".{name}", r"WORD(?<!\bselfWORD)\s*(=[^=]|,[\w., ]*\s=\s)")
        found = (store for scope in self._scopes(paths, f".{name}") for store in scope.index.stores.get(name, []))
        return [store for store in found if getattr(store.target.value, "id", "") not in ("self", "cls")]

    def _classes_with(self, name: str) -> list[Scope]:
        """Return the classes that have a base and may define this member."""
        paths = self.files(name, r"WORD(?:(?<=def WORD)\(|(?:(?<=self\.WORD)|(?<=  WORD))\s*[:=][^=])")
        return [scope for scope in self._scopes(paths, name) if scope.is_class and scope.node.bases]

    def sets_by_name(self, name: str) -> bool:
        return bool(self.files(name, r"""setattr(__)?\([^,()]+,\s*['"]WORD['"]|__dict__\[['"]WORD['"]\]\s*="""))

    def reads(self, name: str) -> bool:
        return bool(self.files(name, r"""\.WORD\b(?!\s*=[^=])|attr\([^,()]+,\s*['"]WORD['"]"""))
