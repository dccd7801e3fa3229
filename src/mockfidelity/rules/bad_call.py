"""Production passes arguments that do not bind to the real signature."""

from __future__ import annotations

from mockfidelity.api.reals import Member
from mockfidelity.binding import relays
from mockfidelity.binding.syntax import spells, words
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.rules.hints import calls, uses
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    if use.call is None:
        return None
    answer, misfit = use.call.answer, use.call.misfit
    if answer.problem:
        return Violation(use.called, answer.problem, "TypeError", culprit=answer.culprit)
    if misfit and misfit.problem:
        return Violation(use.called, misfit.problem, "ParamValidationError", misfit.certainty, misfit.argument)
    return None


def _excuse(use: Use, violation: Violation) -> Doubt | None:
    call, keyword = use.operand.call, violation.culprit and violation.culprit.name
    misfit = use.call.misfit if use.call and not use.call.answer.problem else None
    is_data_relayed = call and misfit and keyword and relays.is_data_relayed(use.operand, call, keyword, misfit.key)
    if is_data_relayed or (call and relays.is_relayed(use.operand, call, violation.culprit)):
        return Doubt(
            Reason.TEST_INPUT, "the real refuses these arguments, but production only passes them on from the test"
        )
    method = violation.subject
    # A decorator such as `@renamed(old="new")` may take a keyword that the signature lacks.
    decorators = getattr(method.node, "decorator_list", ()) if isinstance(method, Member) else ()
    if keyword and any(spells(each, keyword) or keyword in words(each) for each in decorators):
        return Doubt(Reason.DYNAMIC, f"a decorator of {use.member} names {keyword!r}")
    return None


def _hint(use: Use, violation: Violation) -> Hint | None:
    assert use.call
    answer, misfit = use.call.answer, use.call.misfit
    mend = calls.for_keys(misfit) if misfit else calls.for_refusal(use.api, answer)
    return uses.hint(use, violation, RULE.name, mend, uses.on_arguments(use))


RULE = Rule(
    "bad-call",
    "Production passes arguments that do not fit the real signature.",
    (Check(Use, _used, _excuse, hint=_hint),),
)
