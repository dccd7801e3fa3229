"""Read the bracketed names of forms and queries, such as `user[name]`, `ids[]` and `items[0][price]`."""

from __future__ import annotations

import re
from collections.abc import Container

from mockfidelity.core.sightings import Shape

_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")


def parts_of(name: str) -> list[str]:
    """For `items[0][price]`, return "items", "0" and "price"."""
    found = _BRACKETED.fullmatch(name)
    return [found[1], *found[2][1:-1].split("][")] if found else [name]


def name_of(parts: list[str]) -> str:
    return parts[0] + "".join(f"[{part}]" for part in parts[1:])


def is_index(part: str) -> bool:
    return part == "" or part.isdecimal()


def nested(form: Shape, listed: Container[str]) -> Shape:
    """Gather bracketed fields under the name that they start with, unless the document has `listed` them whole."""
    fields: list[tuple[str, Shape]] = []
    groups: dict[str, list[tuple[list[str], Shape]]] = {}
    for name, value in form.fields:
        head, *rest = parts_of(name)
        if rest and name not in listed:
            groups.setdefault(head, []).append((rest, value))
        else:
            fields.append((name, value))
    fields += [(head, _gathered(group)) for head, group in groups.items()]
    return form._replace(fields=tuple(fields))


def _gathered(group: list[tuple[list[str], Shape]]) -> Shape:
    """Return a list or an object. An object's own fields are still bracketed, for the next level to look at."""
    if not all(is_index(parts[0]) for parts, _ in group):
        return Shape("object", fields=tuple((name_of(parts), value) for parts, value in group), complete=True)
    items = [value for parts, value in group if len(parts) == 1]
    # Indexes are not stored, so the fields of all the items count as those of one.
    if deeper := [(parts[1:], value) for parts, value in group if len(parts) > 1]:
        items.append(_gathered(deeper))
    return Shape("array", items=tuple(items))
