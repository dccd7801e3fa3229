"""Find callers, subclasses and assignments in a body of source, parsing only the files whose text suggests one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache, cached_property
from string import punctuation

from mockfidelity.api.scopes import Definition, Module, Scope, last_name
from mockfidelity.api.sources import Sources

_SEARCHES_BEFORE_INDEX = 25
_PUNCTUATION = str.maketrans(dict.fromkeys(punctuation.replace("_", ""), " "))


def _occurs(text: str, word: str, before: str, after: str) -> bool:
    """The word is kept out of the patterns, so that each is compiled once."""
    at = text.find(word)
    while at >= 0:
        if re.compile(after).match(text, at + len(word)) and re.search(f"(?:{before})$", text[max(at - 60, 0) : at]):
            return True
        at = text.find(word, at + 1)
    return False


class Search:
    def __init__(self, sources: Sources, paths: list[str]) -> None:
        self._sources, self._paths = sources, paths
        self._searches = 0
        self.calls = cache(self._calls)
        self.stores = cache(self._stores)
        self.classes_with = cache(self._classes_with)
        self.files = cache(self._files)

    def _files(self, word: str, pattern: str) -> list[str]:
        """Return the files in which a pattern matches at some occurrence of a word, for which it has `WORD`."""
        self._searches += 1
        name = word.lstrip(".")
        paths = self._by_word.get(name, []) if self._searches > _SEARCHES_BEFORE_INDEX else self._paths
        paths = [path for path in paths if word in self._sources.text(path)]
        before, _, after = pattern.partition("WORD")
        return [path for path in paths if _occurs(self._sources.text(path), word, before, after)]

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self._paths:
            for word in set(self._sources.text(path).translate(_PUNCTUATION).split()):
                index.setdefault(word, []).append(path)
        return index

    def _scopes(self, paths: list[str], clue: str) -> Iterator[Scope]:
        waiting = [module.scope for path in paths if isinstance(module := self._sources.at(path), Module)]
        while waiting:
            scope = waiting.pop(0)
            if clue in scope.text:
                yield scope
                waiting.extend(scope.child(node) for node in scope.index.nested)

    def _calls(self, name: str, most_files: int) -> list[tuple[ast.Call, Scope]] | None:
        """Return the calls of anything by this name, or None if too many files have one."""
        paths = self.files(name, r"(?<!def )(?<!\w)WORD\(")
        if len(paths) > most_files:
            return None
        scopes = self._scopes(paths, f"{name}(")
        return [(call, s) for s in scopes for call in s.nodes(ast.Call, name) if last_name(call.func) == name]

    def _stores(self, name: str) -> list[Definition]:
        """Return the assignments to an attribute of this name, other than a method's to its own object."""
        paths = self.files(f".{name}", r"(?<!\bself)WORD\s*(=[^=]|,[\w., ]*\s=\s)")
        found = (store for scope in self._scopes(paths, f".{name}") for store in scope.index.stores.get(name, []))
        return [store for store in found if getattr(store.target.value, "id", "") not in ("self", "cls")]

    def _classes_with(self, name: str) -> list[Scope]:
        """Return the classes that have a base and may define this member."""
        paths = sorted({*self.files(name, r"def WORD\("), *self.files(name, r"self\.|  WORD\s*[:=][^=]")})
        paths = [path for path in paths if re.search(r"class \w+(\[.*\])?\(", self._sources.text(path))]
        return [scope for scope in self._scopes(paths, name) if scope.is_class and scope.node.bases]

    def sets_by_name(self, name: str) -> bool:
        return bool(self.files(name, r"""(setattr(__)?\([^,()]+,\s*|__dict__\[)['"]WORD['"]"""))

    def reads(self, name: str) -> bool:
        """Tell whether anything reads an attribute of this name, or may do so through a string."""
        return bool(self.files(name, r"\.WORD\b(?!\s*=[^=])") or self.files(name, r"""['"]WORD['"]"""))
