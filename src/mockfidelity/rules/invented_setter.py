"""Production assigns, or a fake lets it assign, what the real does not."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
    Member,
)
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _refusal(found: Member | Absent, hint: str = "") -> Iterator[Violation]:
    if reason := found.refuses_writes:
        text = reason if reason.startswith("is ") else f"cannot be assigned: {reason}"
        yield Violation(found, text, "AttributeError", hint=hint)


def _used(use: Use) -> Iterator[Violation]:
    if use.op is not Op.WRITE or not isinstance(use.found, Member | Absent):
        return
    if use.found.refuses_writes:
        yield from _refusal(use.found)
    elif isinstance(use.found, Absent) and not use.is_read_back:
        text = "does not exist, and only the double honours this write"
        yield Violation(use.found, text, exposure=Exposure.DEAD_PROBE)


def _offered(offer: Offer) -> Iterator[Violation]:
    if offer.form is OfferedAs.SETTER and isinstance(offer.found, Member):
        yield from _refusal(offer.found, hint="remove the double's setter")


RULE = Rule("invented-setter", "Only the double honours a write.", on_use=_used, on_offer=_offered)
