"""Give the verdict on an assumption, whoever made it.

Production, a double, an assertion and a stubbed HTTP exchange each assume things about a real. All go one way:

1. Set the assumption beside each real that it may be about, and apply the rules to each such case.
2. If some real bears it out, it holds. It is faithful only if its wrong twin would have been a finding.
3. If every real refuses it, weigh the refusal by how sure the binding is, and look for an excuse.
4. Ask the imported library, which has the last word.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from mockfidelity.analysis import library
from mockfidelity.api.sources import Sources
from mockfidelity.binding.confidence import PROVEN, Confidence
from mockfidelity.binding.library_questions import Question
from mockfidelity.binding.search import NOWHERE
from mockfidelity.core.certainty import Certainty, Exposure, severity
from mockfidelity.core.findings import Finding, Hint, Severity, Verdict
from mockfidelity.core.gaps import gap_from
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt
from mockfidelity.inference.engine import Api
from mockfidelity.rules import registry, wording
from mockfidelity.rules.rule import Case, Check, Violation


class Evidences(NamedTuple):
    """Where a finding points. `function` holds the line that is `used`, as "file:qualified.name"."""

    used: Evidence
    function: str
    double: Evidence | None = None
    bound: Evidence | None = None
    observations: tuple[int, ...] = ()


class Assumption(ABC, Generic[Case]):
    """Something that code takes for granted about a real. A case is the same, beside one particular real."""

    # Who suffers if it is wrong.
    exposure = Exposure.PRODUCTION

    @abstractmethod
    def cases(self) -> Sequence[Case] | Doubt:
        """Return a case for each real that this may be about, or else why none is known."""

    @abstractmethod
    def evidences(self, case: Case, violation: Violation) -> Evidences: ...

    def confidence(self, case: Case) -> Confidence:
        """Say how sure it is that the case's real is the one that is meant."""
        return PROVEN

    def doubt(self, case: Case) -> Doubt | None:
        """Say why a case that breaks no rule is still not known to hold."""
        return None

    def is_its_own_guard(self, case: Case) -> bool:
        """Tell whether a mistake here would fail the test with no help from us."""
        return False

    def wrong_twins(self, case: Case) -> Iterable[Assumption[Case]]:
        """Return the same assumption with a mistake in it, once for each way to make one."""
        return ()

    def excuse(self, case: Case, violation: Violation) -> Doubt | None:
        """Say why a violation may be no fault, whichever rule it is of."""
        return None

    def questions(self, case: Case) -> list[Question]:
        """Return what the imported library must confirm about a refusal, whichever rule it breaks."""
        return []


class Breach(NamedTuple):
    """A case, with the rule that it breaks."""

    case: Any
    rule: str
    check: Check[Any]
    violation: Violation


@dataclass(frozen=True)
class Judgement:
    """`case` is the one that decided. A `breach` with a `doubt` is a warning, and the verdict is unverified."""

    assumption: Assumption[Any]
    case: Any = None
    doubt: Doubt | None = None
    breach: Breach | None = None
    severity: Severity = Severity.WARNING
    questions: tuple[Question, ...] = ()
    # The real bears it out, whether or not a mistake would have been caught.
    holds: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.doubt:
            return Verdict.UNVERIFIED
        return Verdict.UNFAITHFUL if self.breach else Verdict.FAITHFUL


def judge(assumption: Assumption[Any], is_twin: bool = False) -> Judgement:
    """Take the first three steps. `confirmed` takes the last, for many judgements at once."""
    cases = assumption.cases()
    if isinstance(cases, Doubt):
        return Judgement(assumption, doubt=cases)
    breaches = [next(_breaches(case), None) for case in cases]
    holding = [case for case, breach in zip(cases, breaches, strict=True) if breach is None]
    if not holding:
        return _weighed(assumption, [breach for breach in breaches if breach], is_twin)
    case, doubt = min(((case, assumption.doubt(case)) for case in holding), key=lambda each: each[1] is not None)
    if doubt or is_twin:
        return Judgement(assumption, case, doubt)
    return Judgement(assumption, case, _unguarded(assumption, case), holds=True)


def _breaches(case: Any, are_remarks: bool = False) -> Iterator[Breach]:
    for rule, check in registry.checks_of(case.__class__, are_remarks):
        if violation := check.violation(case):
            yield Breach(case, rule, check, violation)


def _unguarded(assumption: Assumption[Case], case: Case) -> Doubt | None:
    """Say why a mistake in this place would have gone unreported."""
    if assumption.is_its_own_guard(case):
        return None
    sure = assumption.confidence(case)
    if severity(assumption.exposure, sure.certainty) is None:
        return sure.doubt
    for twin in assumption.wrong_twins(case):
        judgement = judge(twin, is_twin=True)
        if judgement.doubt and not judgement.breach:
            why = re.sub(rf"\w*{re.escape(NOWHERE)}\w*", "another name", judgement.doubt.text)
            return Doubt(judgement.doubt.code, f"the real allows this, but a mistake here would go unreported: {why}")
    return None


def _weighed(assumption: Assumption[Any], breaches: list[Breach], is_twin: bool) -> Judgement:
    """Judge an assumption that every real refuses. The least severe refusal is reported, on its surest real."""

    def order(breach: Breach) -> tuple[bool, int]:
        violation = breach.violation
        is_fatal = violation.certainty is Certainty.PROVEN and violation.exposure is None
        return is_fatal, -assumption.confidence(breach.case).certainty

    chosen = min(breaches, key=order)
    sure, violation = assumption.confidence(chosen.case), chosen.violation
    weight = severity(violation.exposure or assumption.exposure, min(sure.certainty, violation.certainty))
    if weight is None:
        return Judgement(assumption, chosen.case, sure.doubt)
    questions: list[Question] = []
    for case, _, check, each in breaches:
        if excuse := assumption.excuse(case, each) or check.excuse(case, each):
            return Judgement(assumption, chosen.case, excuse)
        if not is_twin:
            questions += [*assumption.questions(case), *check.questions(case, each)]
    return Judgement(assumption, chosen.case, sure.doubt, chosen, weight, tuple(questions))


def confirmed(judgements: Sequence[Judgement], sources: Sources, seconds: float) -> list[Judgement]:
    """Return the judgements, less each breach that an imported library disproves."""
    answers = library.objections(sources, (question for each in judgements for question in each.questions), seconds)
    settled = []
    for each in judgements:
        objection = next(filter(None, map(answers.get, each.questions)), None)
        settled.append(Judgement(each.assumption, each.case, objection) if objection else each)
    return settled


def findings(api: Api, judgement: Judgement) -> Iterator[Finding]:
    """Yield the finding of a breach, or else the remarks on an assumption that holds."""
    if judgement.breach:
        yield _finding(api, judgement, judgement.breach)
    elif judgement.holds:
        yield from (_finding(api, judgement, remark) for remark in _breaches(judgement.case, are_remarks=True))


def _finding(api: Api, judgement: Judgement, breach: Breach) -> Finding:
    assumption, violation = judgement.assumption, breach.violation
    subject, where = wording.subject(api, violation.subject), assumption.evidences(breach.case, violation)
    try:
        hint = breach.check.hint(breach.case, violation)
    except Exception as error:
        # A fault of ours, or an adapter's, in the advice must not cost the finding.
        api.sources.inputs.gaps.add(gap_from(error, "a hint could not be worked out"))
        hint = Hint(f"none, since working it out failed with {type(error).__name__}")
    since = f"; a warning, since {judgement.doubt.text}" if judgement.doubt and judgement.breach else ""
    return Finding(
        rule=breach.rule,
        severity=judgement.severity,
        real=subject.real,
        member=subject.member,
        message=f"{subject.title} {violation.text}{since}",
        used=where.used,
        function=where.function,
        double=where.double,
        definition=wording.abridged(subject.definition, violation.subject, hint),
        bound=where.bound,
        hint=hint,
        dependency=subject.dependency,
        aliases=subject.aliases,
        observations=where.observations,
        is_in_test=assumption.exposure is not Exposure.PRODUCTION,
        is_minor=violation.is_minor,
        raises=violation.raises,
    )
