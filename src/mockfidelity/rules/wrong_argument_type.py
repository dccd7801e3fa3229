"""Production passes a value that the real does not accept."""

from __future__ import annotations

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Instance, is_own
from mockfidelity.binding.library_questions import IsCompiled, Question, library_function
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.rules.hints import calls, uses
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    misfit = use.call.misfit if use.call else None
    # A value that production only passed on may be a test's placeholder, or garbage meant to reach an error path.
    if misfit is None or not misfit.is_own or misfit.certainty is Certainty.UNKNOWN:
        return None
    text = f"takes {describe(misfit.wanted)} for {misfit.where!r}, but is given {describe(misfit.given)}"
    return Violation(use.called, text, "TypeError", culprit=misfit.argument)


def _excuse(use: Use, violation: Violation) -> Doubt | None:
    assert use.call and use.call.misfit
    if use.sighting.result is None:
        return Doubt(Reason.TEST_INPUT, "the double raised, so the test may be passing garbage on purpose")
    can_be_proven = use.confidence.certainty is Certainty.PROVEN and _questions(use, violation)
    if use.call.misfit.certainty is Certainty.LIKELY and not can_be_proven:
        text = f"only the real's annotation refuses the type given for {use.call.misfit.where!r}"
        return Doubt(Reason.ANNOTATION_ONLY, text)
    return None


def _questions(use: Use, violation: Violation) -> list[Question]:
    """Python code often converts a similar type whatever its annotation says, and compiled code does not."""
    assert use.call and use.call.misfit
    misfit, signature = use.call.misfit, use.call.answer.signature
    function = library_function(signature.scope if signature else None)
    is_similar = misfit.certainty is Certainty.LIKELY and isinstance(misfit.given, Instance)
    return [IsCompiled(*function, misfit.where)] if function and is_similar and not is_own(misfit.given) else []


def _hint(use: Use, violation: Violation) -> Hint | None:
    assert use.call and use.call.misfit
    return uses.hint(use, violation, RULE.name, calls.for_type(use.api, use.call.misfit), uses.on_arguments(use))


RULE = Rule(
    "wrong-argument-type",
    "Production passes a value that the real does not accept.",
    (Check(Use, _used, _excuse, _questions, _hint),),
)
