"""A value's types, keys and element shapes, with none of its data."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

# Words joined by underscores or capitals. Anything with a digit or other punctuation may be an id or an address.
_FIELD = r"(?=.{1,32}$)[_@$]*(?:[a-z]+(?:_[a-z]+)*|[A-Z]?[a-z]+(?:[A-Z][a-z]+)*(?:ID|URL)?)"
looks_like_field = partial(re.fullmatch, _FIELD)


class Outline(NamedTuple):
    """`items` describes a list's elements, and `others` the values of a dict's keys that are data."""

    types: tuple[str, ...]
    keys: tuple[tuple[str, Outline], ...] = ()
    optional: tuple[str, ...] = ()
    items: Outline | None = None
    others: Outline | None = None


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
    )
