"""The check and the hint that the rules about stubbed HTTP share."""

from __future__ import annotations

from mockfidelity.core.findings import Hint
from mockfidelity.core.likeness import alike
from mockfidelity.core.service_answers import Problem, ServiceAnswer
from mockfidelity.rules.hints.mend import MAX_GUESSES, MAX_LISTED
from mockfidelity.rules.rule import Check, Subject, Violation


def check_for(problem: Problem, raises: str = "") -> Check[ServiceAnswer]:
    """Return a check that reports one kind of discrepancy with a service's document."""

    def violation(answer: ServiceAnswer) -> Violation | None:
        found = answer.discrepancy
        if found is None or found.problem is not problem:
            return None
        subject = Subject(answer.real, found.member, answer.real, definition=answer.definition)
        return Violation(subject, found.text, raises, found.certainty)

    return Check(ServiceAnswer, violation, hint=_hint)


def _hint(answer: ServiceAnswer, violation: Violation) -> Hint | None:
    assert answer.discrepancy
    wrong, names = answer.discrepancy.member or answer.real.partition(" ")[2], answer.discrepancy.names
    if close := alike(wrong, names)[1][:MAX_GUESSES]:
        return Hint(f"use {' or '.join(close)}, if that is what was meant; change the stub to match", tuple(close))
    if 0 < len(names) <= MAX_LISTED:
        return Hint(f"it has only {', '.join(names)}; change the stub to match", names)
    return None
