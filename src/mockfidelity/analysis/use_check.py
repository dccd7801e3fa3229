"""Check one bound use: run the rules against every real that it may have, and weigh what they say."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from mockfidelity.analysis.confirm import Confirmer
from mockfidelity.analysis.prober import ProbeQuery
from mockfidelity.analysis.suppressions import Suspect, is_own, rival, suppression
from mockfidelity.api.reals import (
    SENTINEL,
    Absent,
    Data,
    Instance,
    Member,
    MemberKind,
    Record,
    Unknown,
    arms,
    doubts,
    is_of,
    solid,
)
from mockfidelity.api.scopes import last_name
from mockfidelity.binding.binder import Binder, Project, WeakEvidence
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.unannotated import Unannotated, Unsupported
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.findings import Verdict
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import INCIDENTAL, DoubleKind, How, Op, Site, Supply
from mockfidelity.rules import registry, wrong_argument_type
from mockfidelity.rules.rule import Violation

_BIND_IT = "annotate it in production, give the mock a spec=, or declare the fake with @mockfidelity.stands_for"
_LEARN_IT = "run --mockfidelity-learn against the real service"


@dataclass
class UseCheck:
    """The outcome for one sighting. A `violation` stands only if the imported library upholds the `questions`.

    An unverified use has a `doubt`. If it has a violation too, that is only likely.
    """

    binding: Binding
    verdict: Verdict
    use: Use | None = None
    doubt: Doubt | None = None
    remedy: str = ""
    violation: Violation | None = None
    questions: list[ProbeQuery] = field(default_factory=list)

    def dismiss(self, doubt: Doubt) -> UseCheck:
        self.verdict, self.doubt, self.violation, self.questions = Verdict.UNVERIFIED, doubt, None, []
        return self

    def settle(self, answers: dict[ProbeQuery, Doubt | None]) -> None:
        """Apply what the imported library said."""
        if disproof := next(filter(None, map(answers.get, self.questions)), None):
            self.dismiss(disproof)

    @property
    def counts(self) -> bool:
        return self.violation is not None or self.binding.site.op not in INCIDENTAL


def is_use(binding: Binding) -> bool:
    """Tell whether a sighting is production's use of a double at all."""
    sighting, found = binding.sighting, solid(binding.real)
    # Where the double refused too, it told no lie.
    if sighting.supply is Supply.NOTHING and sighting.kind is not DoubleKind.VALUE:
        return False
    if sighting.site.op is Op.READ and sighting.result is None:
        return False
    if sighting.kind is DoubleKind.VALUE:
        # A plain value counts where it provably came from a double, and the real has a type to compare it with.
        value = binding.value
        if binding.provenance.double is None or value is None:
            return False
        if not binding.candidates():
            # Where the call itself could not be bound, that use has already been counted.
            producer = binding.provenance.producer
            return sighting.site.op is Op.AWAIT and producer is not None and producer.name == last_name(binding.node)
        if binding.dead_test:
            return True
        if Data() in found and binding.key is not None:
            return sighting.supply is not Supply.NOTHING
        is_plain = value.cls.module.name in ("builtins", "typing")
        return sighting.site.op is Op.AWAIT or (Data() not in found and (is_plain or not binding.is_genuine))
    return not (sighting.kind is DoubleKind.NAMESPACE and any(is_of(arm, "types.SimpleNamespace") for arm in found))


class UseChecker:
    """`passed` has, for each site, the classes of the reals that went through it."""

    def __init__(self, project: Project, confirmer: Confirmer, passed: dict[Site, tuple[str, ...]]) -> None:
        self._project, self._confirmer, self._passed = project, confirmer, passed
        self._thorough = Binder(project, admits=WeakEvidence.CALLERS)

    def check(self, binding: Binding) -> UseCheck:
        if not binding.candidates():
            return _unbound(binding)
        uses = [binding.use(real) for real in binding.candidates()]
        # A member of one arm of a union is what production means, whatever the other arms lack.
        uses = [use for use in uses if not isinstance(use.found, Absent)] or uses
        broken = [(use, violation) for use in uses if (violation := registry.violation_of(use))]
        if len(broken) == len(uses):
            return self._refused(binding, broken)
        held = [use for use in uses if all(use is not other for other, _ in broken)]
        use = min(held, key=lambda each: bool(_doubt_about(each)))
        doubt = _doubt_about(use)
        remedy = _LEARN_IT if doubt and use.key is not None and isinstance(use.real, Data) else ""
        return UseCheck(binding, Verdict.UNVERIFIED if doubt else Verdict.FAITHFUL, use, doubt, remedy)

    def _refused(self, binding: Binding, broken: list[tuple[Use, Violation]]) -> UseCheck:
        """Weigh a use that every possible real refuses. The mildest refusal speaks for all."""
        use, violation = min(broken, key=lambda each: (_is_fatal(each[1]), is_own(each[0].real)))
        check = UseCheck(binding, Verdict.UNFAITHFUL, use, violation=violation)
        passed = self._passed.get(binding.site, ())
        suspect = Suspect(binding, use, violation, self._confirmer, self._thorough, passed)
        if other := rival(suspect):
            likely = next((each for each in broken if binding.bears_out(each[0].real)), None)
            if likely is None:
                return check.dismiss(other)
            check.use, check.violation = use, violation = likely
            suspect = replace(suspect, use=use, violation=violation)
        if doubt := suppression(suspect):
            return check.dismiss(doubt)
        for each, against in broken:
            if doubt := self._confirmer.in_source(binding, each, against):
                return check.dismiss(doubt)
            check.questions += self._confirmer.questions(binding, each, against)
        weak_link = other or _weak_link(binding, use) or self._own_annotation(binding, use)
        if violation.rule == wrong_argument_type.RULE.name and violation.certainty is Certainty.LIKELY:
            # Python code often converts a similar type whatever its annotation says, and compiled code does not.
            assert use.misfit
            question = self._confirmer.about_strictness(use)
            if weak_link or question is None:
                text = f"only the real's annotation refuses the type given for {use.misfit.where!r}"
                return check.dismiss(Doubt(Reason.ANNOTATION_ONLY, text))
            check.questions.append(question)
            check.violation = replace(violation, certainty=Certainty.PROVEN)
        elif weak_link:
            check.verdict, check.doubt = Verdict.UNVERIFIED, weak_link
            check.violation = replace(violation, certainty=Certainty.LIKELY)
        return check

    @cached_property
    def _unannotated(self) -> Binder:
        return Unannotated(self._project)

    def _own_annotation(self, binding: Binding, use: Use) -> Doubt | None:
        """Plain data is often annotated by guess, and a double that gives another type is as good as evidence."""
        is_plain = isinstance(use.real, Instance) and use.real.cls.module.name in ("builtins", "typing")
        if binding.operand is None or binding.provenance.claimed or not is_plain or is_of(use.real, "typing.Coroutine"):
            return None
        bare = self._unannotated.infer(binding.operand, binding.frame)
        named = [arm.reason for arm in arms(bare) if isinstance(arm, Unsupported)]
        if not named and solid(bare):
            return None
        return Doubt(Reason.ANNOTATION_ONLY, named[0] if named else "only the project's own annotations say what it is")


def _is_fatal(violation: Violation) -> bool:
    return violation.certainty is Certainty.PROVEN and violation.exposure is Exposure.PRODUCTION


def _unbound(binding: Binding) -> UseCheck:
    unknown = doubts(binding.real) or [arm for arm in arms(binding.real) if isinstance(arm, Unknown)] or [SENTINEL]
    remedy = "install that package" if unknown[0].code is Reason.NOT_INSTALLED else _BIND_IT
    return UseCheck(binding, Verdict.UNVERIFIED, doubt=Doubt(unknown[0].code, unknown[0].reason), remedy=remedy)


def _doubt_about(use: Use) -> Doubt | None:
    """Say why a use that breaks no rule is still not known to hold."""
    found, misfit, answer = use.found, use.misfit, use.acceptance
    is_unlisted = isinstance(use.real, Data) or (isinstance(use.real, Record) and use.key not in use.real.fields())
    if use.key is not None and is_unlisted and not isinstance(found, Absent):
        return Doubt(Reason.OPEN_TYPE, f"nothing shows that the real has the key {use.key!r}")
    if isinstance(found, Unknown):
        return Doubt(found.code, found.reason)
    if isinstance(found, Absent):
        text = f"the real lacks {found.name}, and production allows for that"
        return None if use.op is Op.WRITE else Doubt(Reason.GUARDED, text)
    if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC:
        return Doubt(Reason.DYNAMIC, f"the real makes {found.name} in __getattr__")
    if answer and not answer.is_callable:
        return Doubt(Reason.AMBIGUOUS, "what production calls does not look callable")
    if misfit and not misfit.is_own:
        text = f"the test supplies a value for {misfit.where!r} of a type that the real's annotation excludes"
        return Doubt(Reason.TEST_INPUT, text)
    if misfit:
        text = f"the real's annotation excludes the type given for {misfit.where!r}, but its code may take it"
        return Doubt(Reason.ANNOTATION_ONLY, text)
    return Doubt(answer.doubt_code, answer.doubt) if answer and answer.doubt else None


def _weak_link(binding: Binding, use: Use) -> Doubt | None:
    """Say why it is only likely that the operand is this real, or that the real refuses."""
    real, found, root = use.real, use.found, binding.sighting.root
    if unsure := doubts(binding.real):
        return Doubt(unsure[0].code, unsure[0].reason)
    if isinstance(found, Absent) and found.doubt:
        return Doubt(Reason.OPEN_TYPE, found.doubt)
    if binding.provenance.claimed and root and root.claim.how is How.REPLACED and isinstance(found, Absent):
        return Doubt(Reason.WEAK_BINDING, "only the test's own object shows what this is")
    if isinstance(real, Instance) and real.cls.is_protocol and not (real.exact or getattr(found, "certain", False)):
        return Doubt(Reason.OPEN_TYPE, f"{real.cls.name} is a protocol, and its implementations may accept more")
    return None
