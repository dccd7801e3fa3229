"""Keep a run's data out of the files that we write.

A run shows us names: of members, keywords, classes, hosts and tests. Tests make some of them from data, as
`SimpleNamespace(**reply)` does, and those may be tokens or people's names. So a word from the run reaches a file only
if some source spells it. This is done on whole structures, and not field by field, so that a new field is covered too.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType
from typing import Any, TypeVar, cast

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.layout import ABSENT, python_files

T = TypeVar("T")

HIDDEN = "<hidden>"
_WORD = re.compile(r"\w+")
_DOTTED = re.compile(r"(?<!\w)\w+(?:\.\w+)+")
# Lines, counts and positions.
_MAX_DIGITS = 6
# The flag of a class that was made at run time.
_HEAP_TYPE = 1 << 9
# With `split`, this finds words many times faster than a regular expression does.
_WORD_BYTES = bytes(byte if byte > 127 or _WORD.match(chr(byte)) else ord(" ") for byte in range(256))


def words_in(text: str) -> set[str]:
    """Return the words of a text that could be data."""
    pieces = set(text.encode(errors="replace").translate(_WORD_BYTES).decode().split())
    found = {word for piece in pieces for word in ([piece] if piece.isascii() else _WORD.findall(piece))}
    return {word for word in found if not (word.isdigit() and len(word) <= _MAX_DIGITS)}


def texts_in(value: object) -> set[str]:
    """Return every string in a structure of tuples, dicts and dataclasses."""
    found: set[str] = set()
    waiting: list[Any] = [value]
    while waiting:
        each = waiting.pop()
        if type(each) is str:
            found.add(each)
        elif isinstance(each, tuple | list):
            waiting += each
        elif isinstance(each, dict):
            waiting += each.items()
        elif is_dataclass(each):
            waiting += vars(each).values()
    return found


def with_texts_changed(value: T, change: Callable[[str], str]) -> T:
    """Return a copy of such a structure, with `change` applied to every string in it."""
    change = cache(change)

    def changed(each: Any) -> Any:
        kind = type(each)
        if kind is str:
            return change(each)
        if isinstance(each, tuple):
            return tuple.__new__(kind, map(changed, each))
        if kind is list:
            return list(map(changed, each))
        if kind is dict:
            return dict(map(changed, each.items()))
        return replace(each, **changed(vars(each))) if hasattr(kind, "__dataclass_fields__") else each

    return cast(T, changed(value))


def replace_words(text: str, replacements: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: replacements.get(word[0], word[0]), text)


def with_words_replaced(value: T, replacements: Mapping[str, str]) -> T:
    return with_texts_changed(value, lambda text: replace_words(text, replacements))


class Spelling:
    """Tells which words no source spells. `project_files` lists the project's Python files, relative to `root`."""

    def __init__(self, root: Path, project_files: Callable[[], Iterable[str]]) -> None:
        self._root, self._project_files = root, project_files
        self._spelled: set[str] = set()
        self._searched: set[str] = set()

    def add(self, texts: Iterable[str]) -> None:
        """Take note of more source, such as the lines that a library's file or a document has."""
        self._spelled |= words_in(" ".join(texts))

    def unspelled(self, texts: Iterable[str]) -> set[str]:
        """Return the words of some texts that are neither in the project nor in a module that the texts name."""
        text = " ".join(texts)
        missing = words_in(text) - self._spelled
        for path in self._places_to_look(text, missing):
            if not missing:
                break
            if path not in self._searched:
                self._searched.add(path)
                with suppress(*ABSENT, PermissionError):
                    self.add([path, read_bytes(path).decode(errors="replace")])
                missing -= self._spelled
        # A word may be a part of one that is spelled, as `Mailer` is of `FakeMailer`.
        spelled = " ".join(self._spelled) if missing else ""
        return {word for word in missing if word not in spelled}

    def _places_to_look(self, text: str, missing: set[str]) -> Iterator[str]:
        """Yield the likeliest files first. The caller takes each word that it finds out of `missing`."""
        for name in self._project_files():
            yield f"{self._root}/{name}"
        for dotted in sorted(set(_DOTTED.findall(text))):
            if not missing.isdisjoint(dotted.split(".")):
                self.add(_vouched_for(dotted))
                missing -= self._spelled
                yield from _module_files(dotted)
        yield from python_files(Path(__file__).parents[1].as_posix())


def _modules_along(dotted: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """For "httpx._models.Response", yield the name and the namespace of `httpx._models`, and then of `httpx`."""
    while dotted:
        if issubclass(type(module := sys.modules.get(dotted)), type(sys)):
            yield dotted, object.__getattribute__(module, "__dict__")
        dotted = dotted.rpartition(".")[0]


def _module_files(dotted: str) -> Iterator[str]:
    files = (names.get("__file__") for _, names in _modules_along(dotted))
    return (file for file in files if type(file) is str and file.endswith(".py"))


def _vouched_for(dotted: str) -> list[str]:
    """Return the name of the imported module that a dotted name starts with, and of its class or compiled function.

    There may be no source to read for these, or the module only passes on what another defines.
    """
    for name, names in _modules_along(dotted):
        if names.get("__spec__") is not None:
            member = dotted[len(name) + 1 :].partition(".")[0]
            is_defined = issubclass(type(names.get(member)), type | BuiltinFunctionType)
            return [name, member] if is_defined or (name == "builtins" and member in _hidden_builtins()) else [name]
    return []


@cache
def _hidden_builtins() -> set[str]:
    """Return the names of Python's own types, many of which, such as `dict_keys`, no module holds."""
    return {cls.__name__ for cls in object.__subclasses__() if type(cls) is type and not cls.__flags__ & _HEAP_TYPE}
