"""The check and the hint that the rules about stubbed HTTP share."""

from __future__ import annotations

from mockfidelity.core.findings import Hint
from mockfidelity.core.likeness import alike
from mockfidelity.core.service_answers import Problem, ServiceAnswer
from mockfidelity.rules.hints.mend import MAX_GUESSES, MAX_LISTED, not_known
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
    likeness, close = alike(wrong, names)
    # Another endpoint does another job, however like its path is.
    if close and (likeness.is_sure or answer.discrepancy.problem is not Problem.NO_ENDPOINT):
        close = close[:MAX_GUESSES]
        return Hint(f"use {' or '.join(close)}, if that is what was meant; change the stub to match", tuple(close))
    if 0 < len(names) <= MAX_LISTED:
        return Hint(f"it has only {', '.join(names)}; change the stub to match", names)
    if answer.discrepancy.problem is Problem.REFUSED_REQUEST:
        return Hint(f"send {wrong!r} as the document describes it; change what the test expects to match")
    if answer.discrepancy.problem is Problem.OTHER_TYPE:
        return Hint(f"have the stub give the document's type for {wrong!r}, and have production work with that")
    return Hint(not_known(wrong).production)
