"""Describe a value's type and structure, and nothing of its content."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import islice
from operator import itemgetter
from types import MethodWrapperType
from typing import Any

from mockfidelity.core.sightings import Shape
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.inspection import class_path

__builtins__ = private_builtins()

MAX_DEPTH = 5
MAX_ITEMS = 64
MAX_PARTS = 512
_END = 32

DOUBLE = Shape("")
SCALARS = {id_of(kind): Shape(class_path(kind)) for kind in (str, bytes, int, float, type(None))}
# These are made for one operation, and the next of their type then takes the same address.
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
FLEETING = frozenset(map(id_of, (*_VIEWS, enumerate, zip, map, filter, reversed, MethodWrapperType)))
_TRUTHS = {value: Shape("builtins.bool", value) for value in (True, False)}
_COLLECTIONS = {id_of(kind): class_path(kind) for kind in (list, tuple, set, frozenset)}


def is_container(value: object) -> bool:
    return type(value) is dict or id_of(type(value)) in _COLLECTIONS


def parts(value: Any) -> list[Any]:
    """Return the first elements of a plain container, with a dict's keys."""
    if type(value) is dict:
        return [*islice(value.values(), MAX_ITEMS), *islice(value, MAX_ITEMS)]
    return [*islice(value, MAX_ITEMS)] if id_of(type(value)) in _COLLECTIONS else []


def fingerprint(value: Any) -> tuple[int, ...]:
    """Return the id of a value's type, with a plain container's length and the ids of its first elements.

    A number has its hash, and text that of its two ends, which is quick however long the text is.
    """
    kind = type(value)
    if kind is str or kind is bytes:
        return (id_of(kind), len(value), hash(value[:_END]), hash(value[-_END:]))
    if kind is int or kind is float:
        return (id_of(kind), 1, hash(value))
    if kind is dict:
        return (id_of(kind), len(value), *map(id_of, islice(value, 2)), *map(id_of, islice(value.values(), 1)))
    return (id_of(kind), len(value), *map(id_of, islice(value, 2))) if id_of(kind) in _COLLECTIONS else (id_of(kind),)


def outline(value: object) -> Shape:
    """Return the shape of a value, without its elements."""
    return SCALARS.get(id_of(type(value))) or Shape(class_path(type(value)))


def shape(value: object, words: Container[str], is_double: Callable[[object], bool], keywords: bool = False) -> Shape:
    """Return the shape of a value. A key can be a secret too, so only `words`, or a call's `keywords`, are kept."""
    return _Walk(words, is_double).shape(value, MAX_DEPTH, keywords)


class _Walk:
    def __init__(self, words: Container[str], is_double: Callable[[object], bool]) -> None:
        self._words, self._is_double, self._left = words, is_double, MAX_PARTS

    def shape(self, value: Any, depth: int, keywords: bool = False) -> Shape:
        kind = type(value)
        self._left -= 1
        if kind is bool:
            return _TRUTHS[value]
        if id_of(kind) in SCALARS:
            return SCALARS[id_of(kind)]
        if depth == 0 or self._left < 0:
            return DOUBLE
        if kind is dict:
            pairs = [(key, item) for key, item in [*islice(value.items(), MAX_ITEMS)] if type(key) is str]
            named = [(key, item) for key, item in pairs if key in self._words or (keywords and key.isidentifier())]
            # A dict that is made from a set has another order in every run.
            fields = tuple((key, self.shape(item, depth - 1)) for key, item in sorted(named, key=itemgetter(0)))
            return Shape("builtins.dict", fields=fields, complete=len(named) == len(value))
        if id_of(kind) in _COLLECTIONS:
            items = [self.shape(item, depth - 1) for item in parts(value)]
            if (kind is tuple or kind is list) and len(value) <= 8:
                return Shape(_COLLECTIONS[id_of(kind)], items=tuple(items), complete=True)
            return Shape(_COLLECTIONS[id_of(kind)], items=tuple(sorted(set(items), key=repr)))
        return DOUBLE if self._is_double(value) else Shape(class_path(kind))
