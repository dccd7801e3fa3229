"""Which arms of a tagged union a double plays, going by its own `type`."""

from __future__ import annotations

from mockfidelity.api.reals import NO_LITERAL, Instance, Real, arms
from mockfidelity.core import tags
from mockfidelity.inference.engine import Api


def played(api: Api, candidates: list[Real], tag: int) -> list[Real]:
    """Drop the arms that have another tag, provided that some arm has the double's."""
    if not tag or len(candidates) < 2:
        return candidates
    allowed = {arm: _checksums(api, arm) for arm in candidates}
    if not any(tag in each for each in allowed.values()):
        return candidates
    return [arm for arm in candidates if tag in allowed[arm] or not allowed[arm]]


def _checksums(api: Api, arm: Real) -> set[int]:
    """Return nothing unless an annotation allows only some constants."""
    found = arm.cls.find(tags.ATTRIBUTE) if isinstance(arm, Instance) else None
    if not found or not any(definition.annotation for definition in found[1]):
        return set()
    with api.aside():
        values = arms(api.attribute(arm, tags.ATTRIBUTE))
    checksums = {tags.checksum(getattr(value, "literal", NO_LITERAL)) for value in values}
    return set() if 0 in checksums else checksums
