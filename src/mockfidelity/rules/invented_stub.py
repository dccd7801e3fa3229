"""A double defines, or is configured with, a public member that its real lacks."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import Absent
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.rules.rule import Rule, Violation


def _offered(offer: Offer) -> Iterator[Violation]:
    # A setter goes with its property, which is the finding.
    if isinstance(offer.found, Absent) and offer.form is not OfferedAs.SETTER:
        yield Violation(offer.found, "does not exist, but the double has it")


RULE = Rule("invented-stub", "A double has a member that the real lacks.", on_offer=_offered)
