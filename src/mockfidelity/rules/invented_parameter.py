"""A double names a parameter that its real lacks."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.binding.offer import Offer
from mockfidelity.rules.rule import Rule, Violation


def _offered(offer: Offer) -> Iterator[Violation]:
    if offer.unknown_parameters:
        names = ", ".join(map(repr, offer.unknown_parameters))
        yield Violation(
            offer.found, f"has no parameter {names}, but the double has", hint=f"drop {names} from the double"
        )


RULE = Rule("invented-parameter", "A double names a parameter that the real lacks.", on_offer=_offered)
