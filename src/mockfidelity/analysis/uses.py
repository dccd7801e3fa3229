"""What production assumes when it uses a double."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mockfidelity.analysis import excuses
from mockfidelity.analysis.judge import Assumption, Evidences, Judgement
from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Data,
    Frame,
    Function,
    Instance,
    Member,
    MemberKind,
    Record,
    Unknown,
    arms,
    is_of,
    is_own,
    is_plain,
    solid,
)
from mockfidelity.api.scopes import last_name
from mockfidelity.binding.binder import may_be
from mockfidelity.binding.confidence import Confidence, why_unknown
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.library_questions import (
    Question,
    Refuses,
    Rejects,
    about_absence,
    address,
    library_function,
    owners,
)
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.use import Call, Use
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import INCIDENTAL, PROTOCOLS, DoubleKind, How, Observation, Op, Site, Supply
from mockfidelity.inference import symbols
from mockfidelity.rules.rule import Violation


def is_use(operand: Operand) -> bool:
    """Tell whether a sighting is production's use of a double at all."""
    sighting, found = operand.sighting, solid(operand.inferred)
    if sighting.site.op is Op.READ and sighting.result is None:
        return False
    if _is_taken_for_builtin(operand):
        return False
    if sighting.kind is DoubleKind.VALUE:
        return _is_use_of_value(operand)
    if sighting.supply is Supply.ADDED:
        return _is_added_by_a_test(operand)
    # Where the double refused too, it told no lie.
    if sighting.supply is Supply.NOTHING:
        return False
    return not (sighting.kind is DoubleKind.NAMESPACE and any(is_of(arm, "types.SimpleNamespace") for arm in found))


def _is_added_by_a_test(operand: Operand) -> bool:
    """Tell whether test code gives an attribute to an object of the class that came, and its library does not."""
    api, name, root = operand.api, operand.site.member, operand.sighting.root
    real = api.instance(root.claim.real, exact=True) if root else None
    if not isinstance(real, Instance) or (
        real.cls.path != "argparse.Namespace" and not isinstance(api.member(real, name), Absent)
    ):
        return False
    for node, scope in Mentions(api.sources, api.sources.tests).of(name):
        is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        holder = node.value if is_stored else scope.parents[node] if isinstance(node, ast.keyword) else None
        if holder is not None and (is_stored or real.cls.path == "argparse.Namespace"):
            made = solid(api.infer(holder, Frame(scope)))
            if any(may_be(each, real) for each in made) or (is_stored and not made):
                return True
    return False


def _is_taken_for_builtin(operand: Operand) -> bool:
    """The run takes `sum(x)` for iteration. It cannot see that a `from numpy import *` has brought another `sum`."""
    call = operand.parent
    if not (operand.site.op in PROTOCOLS and isinstance(call, ast.Call) and operand.scope.module.scope.index.stars):
        return False
    return not any(path.startswith("builtins.") for path in symbols.paths(operand.api, call.func, operand.frame))


def _is_use_of_value(operand: Operand) -> bool:
    """A plain value counts where it provably came from a double, and the real has a type to compare it with."""
    value, is_awaited = operand.value, operand.site.op is Op.AWAIT
    if operand.provenance.double is None or value is None:
        return False
    if not operand.candidates():
        # Where the call itself could not be bound, that use has already been counted.
        producer = operand.provenance.producer
        return is_awaited and producer is not None and producer.name == last_name(operand.node)
    if operand.dead_test:
        return True
    is_json = Data() in solid(operand.inferred)
    if is_json and operand.key is not None:
        return operand.sighting.supply is not Supply.NOTHING
    return is_awaited or (not is_json and (is_plain(value) or not operand.is_genuine))


@dataclass
class UseAssumption(Assumption[Use]):
    """`observation` is the run's `number`th. `passed` has the classes of the reals that went through the same site."""

    operand: Operand
    observation: Observation
    number: int
    passed: tuple[str, ...] = ()
    is_twin: bool = False

    def cases(self) -> list[Use] | Doubt:
        uses = [Use(self.operand, real) for real in self.operand.candidates()]
        # A member of one type of a union is what production means, whatever the other types lack.
        return [use for use in uses if not isinstance(use.found, Absent)] or uses or why_unknown(self.operand.inferred)

    def confidence(self, case: Use) -> Confidence:
        return case.confidence

    def is_its_own_guard(self, case: Use) -> bool:
        """A plain value of the real's very type refuses whatever the real would, and then the test itself fails."""
        return self.operand.is_genuine and not (isinstance(case.real, Record) and case.key is not None)

    def doubt(self, case: Use) -> Doubt | None:
        found = case.found
        is_unlisted = isinstance(case.real, Data) or (
            isinstance(case.real, Record) and case.key not in case.real.fields()
        )
        if case.key is not None and is_unlisted and not isinstance(found, Absent):
            return Doubt(Reason.OPEN_TYPE, f"nothing shows that the real has the key {case.key!r}")
        if isinstance(found, Unknown):
            return Doubt(found.code, found.reason)
        if isinstance(found, Absent):
            return Doubt(Reason.GUARDED, f"the real lacks {found.name}, and production allows for that")
        if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC and not found.is_for_any_name:
            return Doubt(Reason.DYNAMIC, f"the real makes {found.name} in __getattr__")
        return _doubt_about_call(case.call) if case.call else None

    def wrong_twins(self, case: Use) -> Iterator[UseAssumption]:
        if self.operand.site.op not in INCIDENTAL:
            yield from (
                replace(self, operand=twin, passed=(), is_twin=True) for twin in self.operand.wrong_twins(case.real)
            )

    def excuse(self, case: Use, violation: Violation) -> Doubt | None:
        return excuses.first(case, violation, self.passed, self.is_twin)

    def questions(self, case: Use) -> list[Question]:
        return [*about_absence(case.api, case.found), *(_about_call(case, case.call) if case.call else ())]

    def evidences(self, case: Use, violation: Violation) -> Evidences:
        culprit = violation.culprit and violation.culprit.node
        used = self.operand.api.evidence(self.operand.scope.module, culprit.lineno) if culprit else self.used
        return Evidences(used, self.function, double_of(self.observation), self.bound, (self.number,))

    @property
    def used(self) -> Evidence:
        return self.operand.api.evidence(self.operand.scope.module, place_of(self.operand.site).line)

    @property
    def function(self) -> str:
        return f"{self.operand.site.file}:{self.operand.scope.qualname}"

    @property
    def bound(self) -> Evidence | None:
        """Return the line that shows what the real is: the test's if that decided or agrees, and else production's."""
        by_test, root, provenance = self.observation.bound, self.operand.sighting.root, self.operand.provenance
        is_agreed = provenance.claimed or (root is not None and root.claim.how is How.PATCH)
        return by_test if by_test and is_agreed else provenance.evidence or by_test


def operand_in(judgement: Judgement) -> Operand:
    assert isinstance(judgement.assumption, UseAssumption)
    return judgement.assumption.operand


def _doubt_about_call(call: Call) -> Doubt | None:
    answer, misfit = call.answer, call.misfit
    if not answer.is_callable:
        return Doubt(Reason.AMBIGUOUS, "what production calls does not look callable")
    if misfit and not misfit.is_own:
        text = f"the test supplies a value for {misfit.where!r} of a type that the real's annotation excludes"
        return Doubt(Reason.TEST_INPUT, text)
    if misfit:
        text = f"the real's annotation excludes the type given for {misfit.where!r}, but its code may take it"
        return Doubt(Reason.ANNOTATION_ONLY, text)
    return Doubt(answer.doubt_code, answer.doubt) if answer.doubt else None


def _about_call(use: Use, call: Call) -> list[Question]:
    refuser, misfit, signature = call.answer.refuser, call.misfit, call.answer.signature
    if refuser and not refuser.scope.module.is_project:
        return [_refusal(use, call, refuser)]
    if misfit is None or misfit.is_checked or not isinstance(misfit.given, Instance) or is_own(misfit.given):
        return []
    function = library_function(signature.scope if signature else None)
    wanted = [arm.cls.scope for arm in arms(misfit.wanted) if isinstance(arm, Instance) and not is_own(arm)]
    return [Rejects(function[0], address(misfit.given.cls.scope), tuple(map(address, wanted)))] if function else []


def _refusal(use: Use, call: Call, refuser: Function) -> Question:
    scope, given, culprit = refuser.scope, use.operand.arguments, call.answer.culprit
    owner, name = address(scope.parent or scope), scope.name
    if isinstance(call.callee, ClassObject) and scope.module.is_stub:
        # A compiled class has the signature, where its stub has an `__init__` or a `__new__`.
        owner, name = next(iter(owners(use.api, call.callee)), owner), ""
    if culprit and culprit.name and call.answer.is_unknown_keyword:
        # A function that takes `**kwargs` and still refuses one does so in its body, where no signature shows it.
        is_listed = use.api.sources.is_stdlib(scope.module.name) or scope.node.args.kwarg is not None
        return Refuses(owner, name, (culprit.name,), is_listed=is_listed)
    return Refuses(
        owner,
        name,
        keywords=tuple(argument.name for argument in given.given if argument.name),
        positional=len(given.positional),
        is_bound=refuser.receiver is not None,
        has_more=given.more_keywords or given.more_positional,
    )


def place_of(site: Site) -> Place:
    return Place(site.file, site.end_line if site.member else site.line)


def double_of(observation: Observation) -> Evidence:
    """Say which double allowed a use, and how."""
    sighting, (place, name) = observation.sighting, observation.double
    if sighting.value:
        return Evidence(place, f"{name} hands out {sighting.value.type.rpartition('.')[2]}")
    if sighting.supply is Supply.FORCED:
        return Evidence(place, f"{name} is patched in where nothing was")
    if sighting.supply is Supply.ADDED:
        return Evidence(place, f"a test gives {name} that attribute")
    if sighting.supply is not Supply.ANY:
        return Evidence(place, f"{name} {sighting.supply.value}")
    return Evidence(place, f"{name} allows it")
