"""A value's types, keys and element shapes, with none of its data."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from functools import partial
from typing import NamedTuple
from zlib import crc32

# Words joined by underscores or capitals. Anything with a digit or other punctuation may be an id or an address.
_FIELD = r"(?=.{1,32}$)[_@$]*(?:[a-z]+(?:_[a-z]+)*|[A-Z]?[a-z]+(?:[A-Z][a-z]+)*(?:ID|URL)?)"
looks_like_field = partial(re.fullmatch, _FIELD)


class Outline(NamedTuple):
    """`items` describes a list's elements, and `others` the values of a dict's keys that are data.

    `unnamed` has the `checksum` of each field whose name may not be stored.
    """

    types: tuple[str, ...]
    keys: tuple[tuple[str, Outline], ...] = ()
    optional: tuple[str, ...] = ()
    items: Outline | None = None
    others: Outline | None = None
    unnamed: tuple[str, ...] = ()


def checksum(key: str) -> str:
    """Return 12 bits of a key: enough to show that a dict lacks a key, and too few to tell which one it has."""
    return f"{crc32(key.encode(errors='replace')) & 0xFFF:03x}"


def redacted(outline: Outline, public: Container[str]) -> Outline:
    """Return an outline that spells only the `public` keys. No look tells a field's name from a user's."""
    return Outline(
        outline.types,
        tuple((key, redacted(inner, public)) for key, inner in outline.keys if key in public),
        tuple(key for key in outline.optional if key in public),
        outline.items and redacted(outline.items, public),
        outline.others and redacted(outline.others, public),
        tuple(sorted({*outline.unnamed, *(checksum(key) for key, _ in outline.keys if key not in public)})),
    )


def types_in(outline: Outline) -> list[str]:
    """Return the names of the classes at every level of an outline."""
    inner = (*(each for _, each in outline.keys), outline.items, outline.others)
    return [*outline.types, *(name for each in inner if each for name in types_in(each))]


def merged(outlines: Iterable[Outline | None]) -> Outline | None:
    """Return the one outline that covers all of these. A key that some dict lacks is optional."""
    given = list(dict.fromkeys(filter(None, outlines)))
    if len(given) < 2:
        return next(iter(given), None)
    dicts = [dict(outline.keys) for outline in given if "builtins.dict" in outline.types]
    names = sorted({name for keys in dicts for name in keys})
    optional = {name for outline in given for name in outline.optional}
    return Outline(
        tuple(sorted({kind for outline in given for kind in outline.types})),
        tuple((name, merged(keys.get(name) for keys in dicts) or Outline(())) for name in names),
        tuple(name for name in names if name in optional or not all(name in keys for keys in dicts)),
        merged(outline.items for outline in given),
        merged(outline.others for outline in given),
        tuple(sorted({each for outline in given for each in outline.unnamed})),
    )
