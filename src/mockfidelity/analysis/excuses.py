"""Why a use that its real refuses may still be no fault, whichever rule it breaks.

Each excuse leaves the use unverified. They are about production and the real. How sure the binding is, is the business
of `binding.confidence`, and what holds for one rule alone is in that rule's module.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Absent,
    ClassObject,
    Function,
    Instance,
    Member,
    Real,
    is_of,
    is_own,
    is_settled,
    solid,
    union,
)
from mockfidelity.api.scopes import dotted
from mockfidelity.binding import absence, filling, guards, relays
from mockfidelity.binding.binder import Binder, may_be
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.defaults import as_default
from mockfidelity.binding.library_questions import instance_of
from mockfidelity.binding.use import Use
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import DoubleKind, How, Op
from mockfidelity.inference.members import is_special
from mockfidelity.inference.memo import MAX_STEPS
from mockfidelity.rules import registry
from mockfidelity.rules.rule import Violation

# Every faithful use has a twin, and looking past annotations for each can cover the whole project each time.
_STEPS_FOR_A_TWIN = 300


def first(use: Use, violation: Violation, passed: tuple[str, ...], is_twin: bool) -> Doubt | None:
    """`passed` are the classes of the reals that went through the same site in some test."""
    return (
        _guarded(use, violation)
        or _real_passed(use, violation, passed)
        or _paired_by_callers(use, violation)
        or _other_real(use, passed, _STEPS_FOR_A_TWIN if is_twin else MAX_STEPS)
        or _member_from_elsewhere(use)
        or _overridden(use, violation)
    )


def _refuses_arguments(use: Use) -> bool:
    return bool(use.call and (use.call.answer.problem or use.call.misfit))


def _guarded(use: Use, violation: Violation) -> Doubt | None:
    operand, culprit = use.operand, violation.culprit
    if use.op is Op.PROBE:
        return None
    about_arguments = _refuses_arguments(use)
    if guard := guards.guard(
        use.api, operand.node, operand.expression, operand.scope, violation.raises, about_arguments
    ):
        return Doubt(Reason.GUARDED, f"the real refuses this, but {guard} guards it")
    if operand.call and culprit and culprit.node:
        guard = guards.keyword_guard(use.api, operand.call, culprit.name, culprit.node, operand.scope)
        return Doubt(Reason.GUARDED, f"the real refuses {culprit.name!r}, but {guard} guards it") if guard else None
    return None


def _real_passed(use: Use, violation: Violation, passed: tuple[str, ...]) -> Doubt | None:
    """What ran outranks what is declared, where the very kind of real that we say refuses went through this site.

    No error should need this, and the oracles run without it. It is the last net under a fault in our inference.
    """
    api, real, call = use.api, use.real, use.call
    # Another caller may give other values or spreads, and `get` or a coroutine that is dropped passes in silence.
    may_differ = call and (call.misfit or (call.answer.problem and not use.operand.has_fixed_arguments))
    is_silent = not violation.raises or use.key is not None or (use.operand.call and use.op is not Op.CALL)
    if may_differ or is_silent:
        return None
    for path in passed:
        if isinstance(real, Instance):
            ran = [arm for arm in solid(api.instance(path)) if is_of(arm, real.cls.path)]
        else:
            ran = [arm for arm in solid(api.resolve(path)) if type(arm) is type(real) and may_be(arm, real)]
        if ran:
            return Doubt(Reason.REAL_PASSED, f"the real {describe(ran[0])} passed this very line in another test")
    return None


def _paired_by_callers(use: Use, violation: Violation) -> Doubt | None:
    call = use.operand.call
    if call and _refuses_arguments(use) and relays.is_paired_by_callers(use.operand, call, violation.culprit):
        return Doubt(Reason.AMBIGUOUS, f"{describe(use.real)} may be what another caller passes, with other arguments")
    return None


def _other_real(use: Use, passed: tuple[str, ...], steps: int) -> Doubt | None:
    """The operand can also be a real that does not refuse the use."""
    operand, checks = use.operand, registry.checks_of(Use)
    for other in dict.fromkeys(_other_reals(use, passed, steps) if operand.expression else ()):
        if other not in solid(operand.inferred):
            instead = Use(operand, other)
            if not any(check.violation(instead) for _, check in checks):
                return Doubt(Reason.AMBIGUOUS, f"it may also be {describe(other)}, which does not refuse this")
    return None


def _other_reals(use: Use, passed: tuple[str, ...], steps: int) -> Iterator[Real]:
    """Yield what the operand may be besides its inferred types: what callers and tests really pass, and subclasses."""
    api, operand, root = use.api, use.operand, use.sighting.root
    is_claimed = operand.provenance.claimed
    # A test derives from whichever class is handiest, and adds what another kind that production takes would have.
    is_derived = is_claimed and root is not None and root.claim.how is How.BASE
    expected: list[Real] = []
    if is_derived or not is_claimed:
        with api.project.thorough.query(steps):
            expected = solid(api.project.thorough.infer(operand.expression, operand.frame))
    if use.op is Op.CALL and not use.member:
        expected = solid(as_default(api, union(expected), operand.node, operand.scope))
    yield from (*api.seen(operand.expression, operand.scope), *expected)
    if not is_claimed:
        yield from (real for path in passed for real in solid(api.instance(path)))
    if name := use.member or getattr(use.found, "name", ""):
        for base in dict.fromkeys([*operand.candidates(), *(each for each in expected if is_derived or is_own(each))]):
            # Users who are free to replace production's own default may well do so with one of its subclasses.
            if isinstance(base, Instance) and is_own(base) and is_left_open(operand.inferred):
                base = replace(base, exact=False)
            yield from absence.subclasses(api, base, name, use.producer)
    if isinstance(use.found, Absent):
        if isinstance(use.real, Instance) and is_own(use.real) and not use.real.exact:
            yield from api.hosts(use.real)
        # A claim names a class, and is taken to mean its instances.
        if is_claimed and use.member and (use.sighting.kind is DoubleKind.CLASS or is_special(use.member)):
            yield from (ClassObject(real) for real in operand.candidates() if isinstance(real, Instance))


def _member_from_elsewhere(use: Use) -> Doubt | None:
    found, operand = use.found, use.operand
    if not isinstance(found, Absent) or found.certain or (use.op is Op.WRITE and not use.is_augmented):
        return None
    instance = instance_of(found.holder)
    # A mixin that the project ships for its users has no host in production, so only its name tells.
    if operand.is_receiver and instance and instance.cls.name.lower().endswith("mixin"):
        return Doubt(Reason.OPEN_TYPE, f"the class that mixes in {instance.cls.name} may supply {found.name}")
    if not use.member:
        return absence.may_be_subclass(found)
    if doubt := absence.doubt(use.api, found, use.producer):
        return doubt
    name = dotted(operand.expression) if operand.expression and instance and is_own(instance) else ""
    filler = name and filling.taker_that_fills(use.api, operand.scope, name)
    return Doubt(Reason.SET_ELSEWHERE, f"{filler} may give {name} attributes by computed names") if filler else None


def _overridden(use: Use, violation: Violation) -> Doubt | None:
    """The violation is about what a member gives, and a subclass has that member give something else."""
    api, producer = use.api, use.producer
    if producer is None or violation.subject is not producer:
        return None
    for subclass in absence.subclasses(api, producer.holder, producer.name):
        override = api.member(subclass, producer.name)
        if not isinstance(override, Member) or not _gives_the_like(api, override, producer):
            return Doubt(Reason.OPEN_TYPE, f"a subclass overrides {producer.name}")
    return None


def _gives_the_like(api: Binder, override: Member, original: Member) -> bool:
    new, old = override.value(), original.value()
    if isinstance(new, Function) and isinstance(old, Function):
        new, old = (api.result(function, UNKNOWN_ARGUMENTS) for function in (new, old))
    classes = {arm.cls for arm in solid(old) if isinstance(arm, Instance)}
    return is_settled(new) and all(isinstance(arm, Instance) and classes & {*arm.cls.mro} for arm in solid(new))
