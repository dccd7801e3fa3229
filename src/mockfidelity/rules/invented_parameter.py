"""A double names a parameter that its real lacks."""

from __future__ import annotations

from mockfidelity.api.reals import Function
from mockfidelity.binding.library_questions import Question, Refuses, library_function
from mockfidelity.binding.offer import Offer
from mockfidelity.rules.rule import Check, Rule, Violation


def _offered(offer: Offer) -> Violation | None:
    if not offer.unknown_parameters:
        return None
    names = ", ".join(map(repr, offer.unknown_parameters))
    return Violation(
        offer.found,
        f"has no parameter {names}, but the double has",
        advice="give the double the real's parameters, and mend any call in production that passes it",
    )


def _questions(offer: Offer, violation: Violation) -> list[Question]:
    callee = offer.callee
    function = library_function(callee.scope) if isinstance(callee, Function) else None
    return [Refuses(*function, (name,)) for name in offer.unknown_parameters] if function else []


RULE = Rule(
    "invented-parameter",
    "A double names a parameter that the real lacks.",
    (Check(Offer, _offered, questions=_questions),),
)
