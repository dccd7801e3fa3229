"""Production or a double takes a property for a method, or a method for a value."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Function,
    Member,
    MemberKind,
    Routine,
)
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.binding.use import Context, Use, is_data
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    found = use.found
    if isinstance(use.real, Function | Routine) and use.is_refused:
        yield Violation(use.producer or use.real, "is a method, not a value", "TypeError", hint="call it")
    elif isinstance(use.real, Function) and use.op is Op.TRUTH and use.producer and use.is_predicate:
        yield Violation(use.producer, "is a method, and so is always true", hint="call it")
    elif not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
        return
    elif use.acceptance and not use.acceptance.is_callable and use.callee:
        kind = "a property" if found.kind is MemberKind.PROPERTY else "an attribute"
        text = f"is {kind} of type {describe(use.callee)}, not a method"
        yield Violation(found, text, "TypeError", hint="drop the parentheses")
    elif found.kind is MemberKind.METHOD and use.op is Op.READ and is_data(use.sighting.result):
        if Context.TESTED in use.contexts:
            yield Violation(found, "is a method, not a value", hint="call it")
        elif Context.RETURNED in use.contexts:
            # A test may use a string as a token for a method that production only hands on.
            yield Violation(found, "is a method, not a value", "", Certainty.LIKELY, hint="call it")


def _offered(offer: Offer) -> Iterator[Violation]:
    found = offer.found
    if not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
        return
    if offer.form in (OfferedAs.PROPERTY, OfferedAs.DATA) and found.kind is MemberKind.METHOD:
        kind = "a property" if offer.form is OfferedAs.PROPERTY else "a value"
        yield Violation(found, f"is a method, not {kind}", hint="make the double's a method")
    elif offer.form is OfferedAs.METHOD and offer.real_is_callable is False:
        kind = "a property" if found.kind is MemberKind.PROPERTY else "an attribute"
        yield Violation(found, f"is {kind}, not a method", hint="make the double's a value")


RULE = Rule(
    "kind-mismatch",
    "Production or a double takes a property for a method, or a method for a value.",
    on_use=_used,
    on_offer=_offered,
)
