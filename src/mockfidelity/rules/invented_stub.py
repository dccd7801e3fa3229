"""A double defines, or is configured with, a public member that its real lacks."""

from __future__ import annotations

from mockfidelity.api.reals import Absent
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.core.findings import Hint
from mockfidelity.rules.hints import members
from mockfidelity.rules.hints.mend import either
from mockfidelity.rules.rule import Check, Rule, Violation

# These look like options of `Mock` or of `patch`.
_NO_OPTIONS = {"autospec": "create_autospec(TheClass, instance=True)", "callable": "new_callable="}


def _offered(offer: Offer) -> Violation | None:
    # A setter goes with its property, which is the finding.
    if isinstance(offer.found, Absent) and offer.form is not OfferedAs.SETTER:
        return Violation(offer.found, "does not exist, but the double has it")
    return None


def _hint(offer: Offer, violation: Violation) -> Hint:
    assert isinstance(offer.found, Absent)
    if offer.found.name in _NO_OPTIONS:
        return Hint(f"mock takes {offer.found.name}= for a member here: write {_NO_OPTIONS[offer.found.name]}")
    names = members.meant_by(offer.api, RULE.name, offer.found)
    if names:
        return Hint(f"rename it to {either(names)}, if that is what it stands for, here and in production", names)
    if next(Mentions(offer.api.sources, offer.api.sources.production).of(offer.found.name), None) is None:
        return Hint("no production names it, so take it off the double")
    return Hint("we do not know what it stands for: mend the production that uses it, and only then take it off")


RULE = Rule("invented-stub", "A double has a member that the real lacks.", (Check(Offer, _offered, hint=_hint),))
