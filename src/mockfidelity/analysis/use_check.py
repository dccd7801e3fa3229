"""Hear one sighting: bind it, run the rules against every possible real, and weigh what they say."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field, replace

from mockfidelity.analysis.confirm import Confirmer, ProbeQuery
from mockfidelity.analysis.probe import COMPILED
from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Data,
    Frame,
    Instance,
    Member,
    MemberKind,
    Real,
    Record,
    Routine,
    Unknown,
    arms,
    doubts,
    is_of,
    solid,
)
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.api.sources import Missing
from mockfidelity.binding import guards, keys
from mockfidelity.binding.binder import SEEN_ELSEWHERE, Binder
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.learned import ONLY_LEARNED
from mockfidelity.binding.use import Strength, Use
from mockfidelity.core.findings import Severity, Verdict
from mockfidelity.core.sightings import INCIDENTAL, DoubleKind, How, Op, Supply
from mockfidelity.inference.containers import FILLED_BY_CALLEE
from mockfidelity.inference.members import is_special
from mockfidelity.inference.naming import scope_of
from mockfidelity.rules import bad_call, invented_key, invented_setter, kind_mismatch, registry, wrong_argument_type
from mockfidelity.rules.rule import Violation

_BIND_IT = "annotate it in production, give the mock a spec=, or declare the fake with @mockfidelity.stands_for"


@dataclass
class UseCheck:
    """The outcome for one sighting. An `violation` stands only if the imported library upholds the `questions`."""

    binding: Binding
    verdict: Verdict
    use: Use | None = None
    reason: str = ""
    remedy: str = ""
    violation: Violation | None = None
    questions: list[ProbeQuery] = field(default_factory=list)

    def dismiss(self, reason: str) -> UseCheck:
        self.verdict, self.reason, self.violation, self.questions = Verdict.UNVERIFIED, reason, None, []
        return self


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
        is_plain = value.cls.module.name in ("builtins", "typing")
        return sighting.site.op is Op.AWAIT or (Data() not in found and (is_plain or not binding.is_genuine))
    return not (sighting.kind is DoubleKind.NAMESPACE and any(is_of(arm, "types.SimpleNamespace") for arm in found))


def doubt_about(use: Use) -> str:
    """Say why a use that no rule objects to is still not known to hold."""
    found, misfit = use.found, use.misfit
    if isinstance(found, Unknown):
        return found.reason
    if isinstance(found, Absent):
        return "" if use.op is Op.WRITE else f"the real lacks {found.name}, and production allows for that"
    if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC:
        return f"the real makes {found.name} in __getattr__"
    if use.acceptance and not use.acceptance.is_callable:
        return "what production calls does not look callable"
    if isinstance(use.real, Record) and use.key is not None and use.key not in use.real.fields():
        return f"nothing shows that the real has the key {use.key!r}"
    if misfit and not misfit.is_own:
        return f"the test supplies a value for {misfit.where!r} of a type that the real's annotation excludes"
    if misfit:
        return f"the real's annotation excludes the type given for {misfit.where!r}, but its code may take it"
    return use.acceptance.doubt if use.acceptance else ""


def check_use(binding: Binding, confirmer: Confirmer, thorough: Binder) -> UseCheck:
    candidates = binding.candidates()
    if not candidates:
        unknown = [arm for arm in arms(binding.real) if isinstance(arm, Unknown)]
        reason = (doubts(binding.real) or unknown or [Unknown("production only ever sets it to None or a sentinel")])[0]
        remedy = "install that package" if isinstance(reason, Missing) else _BIND_IT
        return UseCheck(binding, Verdict.UNVERIFIED, reason=reason.reason, remedy=remedy)
    uses = [binding.use(real) for real in candidates]
    # A member of one arm of a union is what production means, whatever the other arms lack.
    uses = [use for use in uses if not isinstance(use.found, Absent)] or uses
    heard = [(use, registry.violation_of(use)) for use in uses]
    unopposed = sorted((use for use, violation in heard if violation is None), key=lambda use: bool(doubt_about(use)))
    if unopposed:
        doubt = doubt_about(unopposed[0])
        return UseCheck(binding, Verdict.UNVERIFIED if doubt else Verdict.FAITHFUL, unopposed[0], doubt)
    violations = [(use, violation) for use, violation in heard if violation]
    use, violation = min(violations, key=lambda each: (each[1].severity is Severity.ERROR, _is_own(each[0].real)))
    check = UseCheck(binding, Verdict.UNFAITHFUL, use, violation=violation)
    suppression = _suppression(binding, use, violation) or _other_reals(binding, use, confirmer, thorough)
    if suppression := suppression or _added_key(use, thorough):
        return check.dismiss(suppression)
    for each, against in violations:
        if disproof := confirmer.in_source(binding, each, against):
            return check.dismiss(disproof)
        check.questions += confirmer.questions(binding, each, against)
    if weakness := _weakness(binding, use):
        check.verdict, check.reason = Verdict.UNVERIFIED, weakness
        check.violation = replace(violation, severity=Severity.WARNING)
    return check


def _suppression(binding: Binding, use: Use, violation: Violation) -> str:
    sighting, scope = binding.sighting, scope_of(binding.api, use.real)
    if use.op is Op.PROBE:
        # Probing one's own objects, plain values, special methods or whatever a user passes is duck typing.
        is_dependency = scope and not scope.module.is_project and scope.module.name != "builtins"
        is_dead = (
            is_dependency and binding.member[0] != "_" and not any(isinstance(a, Unknown) for a in arms(binding.real))
        )
        return "" if is_dead else "production probes for it first"
    if guard := guards.guard(binding.api, binding.node, binding.operand, binding.scope, violation.raises):
        return f"the real refuses this, but {guard} guards it"
    if isinstance(use.real, Record) and use.key and binding.operand and violation.rule == invented_key.RULE.name:
        tried = keys.alternatives(binding.operand, use.key, binding.scope)
        if use.real.fields().keys() & tried:
            return f"the real lacks the key {use.key!r}, but production also tries one that it has"
    if violation.rule == bad_call.RULE.name and binding.is_relayed(violation.culprit):
        return "the real refuses these arguments, but production only passes them on from the test"
    is_own = scope is not None and scope.module.is_project
    if violation.rule == invented_setter.RULE.name and violation.severity is Severity.WARNING and is_own:
        return "" if sighting.supply is Supply.SETTER else "production gives its own object a new attribute"
    if _may_be_placeholder(binding, use.real):
        return f"production's own {describe(use.real)} here may be only a default or a placeholder"
    if unfollowed := _unfollowed(binding, use.real):
        return f"it may be something other than {describe(use.real)}: {unfollowed}"
    if isinstance(use.found, Absent) and _is_own_mixin(binding, use.real):
        return f"the class that mixes in {describe(use.real)} may supply {use.found.name}"
    if (
        violation.rule == kind_mismatch.RULE.name
        and isinstance(use.found, Member)
        and _is_only_annotated(binding, use.found)
    ):
        return f"only its annotation says that {use.found.name} cannot be called"
    if use.op is Op.AWAIT and _is_callback(binding):
        return "only its annotation says that the callback's result cannot be awaited"
    if violation.rule in (bad_call.RULE.name, wrong_argument_type.RULE.name) and violation.culprit:
        keyword = violation.culprit.name
        if violation.culprit.node and (
            guard := guards.keyword_guard(binding.api, keyword, violation.culprit.node, binding.scope)
        ):
            return f"the real refuses {keyword!r}, but {guard} guards it"
    if violation.rule == wrong_argument_type.RULE.name and sighting.result is None:
        return "the double raised, so the test may be passing garbage on purpose"
    return ""


def _is_own(real: Real) -> bool:
    return isinstance(real, Instance) and real.cls.module.is_project


def _is_on_self(binding: Binding) -> bool:
    return binding.operand is not None and dotted(binding.operand) == binding.scope.receiver_name != ""


def _is_own_mixin(binding: Binding, real: Real) -> bool:
    """A mixin that the project ships for its users has no host in production, so only its name tells."""
    return _is_on_self(binding) and isinstance(real, Instance) and real.cls.name.lower().endswith("mixin")


def _is_only_annotated(binding: Binding, found: Member) -> bool:
    """Tell whether a class's own property hands on something that cannot be followed. The double stands for that."""
    if found.kind is not MemberKind.PROPERTY or not (found.scope and found.scope.module.is_project):
        return False
    if not isinstance(found.node, ast.FunctionDef) or not _is_on_self(binding):
        return False
    getter = found.scope.child(found.node)
    values = [binding.api.infer(node.value, Frame(getter)) for node in getter.index.returns if node.value]
    return any(isinstance(arm, Unknown) for value in values for arm in arms(value))


def _is_callback(binding: Binding) -> bool:
    """Tell whether the operand is the result of something that the project knows only as a `Callable`."""
    if not isinstance(binding.operand, ast.Call):
        return False
    with binding.api.aside() as provenance:
        callees = solid(binding.api.infer(binding.operand.func, binding.frame))
    home = provenance.producer and provenance.producer.scope
    is_own = not isinstance(home, Scope) or home.module.is_project
    return is_own and any(isinstance(arm, Routine) and arm.path == "Callable" for arm in callees)


def _unfollowed(binding: Binding, real: Real) -> str:
    """Say what else the operand can be. Where production's own or a plain type refuses, that is the one it means."""
    is_plain = isinstance(real, Instance) and (real.cls.module.name == "builtins" or is_of(real, "typing.Coroutine"))
    is_plain |= isinstance(real, Record)
    if binding.provenance.claimed or not (is_plain or _is_own(real)):
        return ""
    others = [*doubts(binding.real), *[FILLED_BY_CALLEE] * (FILLED_BY_CALLEE in arms(binding.real))]
    return next((arm.reason for arm in others if arm not in (SEEN_ELSEWHERE, ONLY_LEARNED)), "")


def _may_be_placeholder(binding: Binding, real: Real) -> bool:
    """Tell `{}`, `""` or `False`, which production uses until it is given the real thing, from the real thing."""
    is_open = any(isinstance(arm, Unknown) and arm != ONLY_LEARNED for arm in arms(binding.real))
    if isinstance(real, Instance) and real.cls.module.is_project and is_open:
        # A promise or a null object, which production tells from the real thing wherever it matters.
        return bool(re.search(rf"isinstance\(.*\b{real.cls.name}\b", binding.scope.module.text))
    if not isinstance(real, Instance) or real.cls.module.name != "builtins" or not real.exact:
        return False
    is_blank = real.literal in ("", 0) or real.cls.name == "bool"
    is_written = is_blank and (binding.provenance.double is None or binding.provenance.double is binding.node)
    return is_written or is_open


def _other_reals(binding: Binding, use: Use, confirmer: Confirmer, thorough: Binder) -> str:
    """Look for a real that the operand can also be, and that accepts the use."""
    if binding.operand is None:
        return ""
    name = binding.member or getattr(use.found, "name", "")
    thorough.steps = 0
    root = binding.sighting.root
    # A test derives from whichever class is handiest, and adds what another kind that production takes would have.
    is_derived = binding.provenance.claimed and root is not None and root.claim.how is How.BASE
    expected = (
        solid(thorough.infer(binding.operand, binding.frame)) if is_derived or not binding.provenance.claimed else []
    )
    bases = binding.candidates() + expected * is_derived
    others = [
        *binding.api.seen(binding.operand, binding.scope),
        *expected,
        *(subclass for real in bases if name for subclass in confirmer.subclasses(real, name, use.producer)),
    ]
    if isinstance(use.found, Absent) and isinstance(use.real, Instance) and _is_own(use.real) and not use.real.exact:
        others += binding.api.hosts(use.real)
    # A claim names a class, and is taken to mean its instances.
    may_be_class = binding.sighting.kind is DoubleKind.CLASS or is_special(binding.member)
    if isinstance(use.found, Absent) and binding.provenance.claimed and binding.member and may_be_class:
        others += [ClassObject(real) for real in binding.candidates() if isinstance(real, Instance)]
    for other in dict.fromkeys(others):
        if other not in binding.candidates() and registry.violation_of(binding.use(other)) is None:
            return f"it may also be {describe(other)}, which does not refuse this"
    return ""


def _added_key(use: Use, thorough: Binder) -> str:
    """Say where production itself puts the missing key into such data."""
    if not isinstance(use.real, Record) or use.key is None or use.key in use.real.fields():
        return ""
    for holder, scope in thorough.project.search.given_key(use.key):
        thorough.steps = 0
        if use.real in arms(thorough.infer(holder, Frame(scope))):
            return f"{thorough.evidence(scope.module, holder.lineno).place} adds the key {use.key!r}"
    return ""


def _weakness(binding: Binding, use: Use) -> str:
    """Say why the binding is less than certain."""
    if unsure := doubts(binding.real):
        return unsure[0].reason
    root = binding.sighting.root
    if binding.provenance.claimed and root and root.claim.how is How.REPLACED and isinstance(use.found, Absent):
        return "only the test's own object shows what this is"
    if (
        isinstance(use.real, Instance)
        and use.real.cls.is_protocol
        and not (use.real.exact or getattr(use.found, "certain", False))
    ):
        return f"{use.real.cls.name} is a protocol, and its implementations may accept more"
    return ""


def settle(check: UseCheck, answers: dict[ProbeQuery, str]) -> None:
    """Apply what the imported library said."""
    said = [answers[question] for question in check.questions]
    violation, misfit = check.violation, check.use and check.use.misfit
    if disproof := next((answer for answer in said if answer not in ("", COMPILED)), ""):
        check.dismiss(disproof)
    elif (
        violation and violation.rule == wrong_argument_type.RULE.name and misfit and misfit.strength is Strength.SIMILAR
    ):
        if COMPILED in said and check.verdict is Verdict.UNFAITHFUL:
            check.violation = replace(violation, severity=Severity.ERROR)
        else:
            check.dismiss(f"only the real's annotation refuses the type given for {misfit.where!r}")


def counts(check: UseCheck) -> bool:
    return check.violation is not None or check.binding.site.op not in INCIDENTAL
