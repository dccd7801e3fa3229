"""Turn what a test claims about a double into a real, and weigh it against production's own evidence."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Absent,
    Basis,
    ClassObject,
    Function,
    Instance,
    ModuleObject,
    Real,
    Routine,
    Super,
    Unknown,
    arms,
    each,
    is_of,
    is_own,
    is_settled,
    resting_on,
    solid,
    union,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Claim, How, Op, Root
from mockfidelity.inference import members, protocols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.typehints import is_vague


def as_instance(real: Real) -> Real:
    return replace(real.of, exact=False) if isinstance(real, ClassObject) and isinstance(real.of, Instance) else real


def claimed(api: Api, claim: Claim, is_called: bool) -> Real:
    """Return the real that a claim names. A class stands for its instances, unless the double itself is called."""
    real = by_name(api, claim.real, claim.members) if claim.how is How.NAME else api.resolve(claim.real)
    if not claim.steps:
        return _called(api, real) if is_called else each(real, as_instance)
    for step in claim.steps:
        if step == "()":
            callee = _called(api, real) if claim.how is How.SPEC else real
            real = of_call(claim, callee, _return_value(api, callee))
        else:
            real = api.attribute(each(real, as_instance), step)
    return _called(api, real) if is_called else real


def _called(api: Api, real: Real) -> Real:
    """Return all that a double of a real may be playing when it is called.

    That of a class may be one of its instances, if those can be called. That of a method may have been bound.
    """
    instances = [as_instance(arm) for arm in solid(real) if isinstance(arm, ClassObject)]
    playing = [made for made in instances if not isinstance(api.member(made, "__call__"), Absent)]
    for arm in solid(real):
        if isinstance(arm, Function) and arm.receiver is None and arm.scope.parent and arm.scope.receiver_name:
            playing.append(replace(arm, receiver=Instance(api.class_at(arm.scope.parent))))
    return union([real, *playing])


def _return_value(api: Api, callee: Real) -> Real:
    """An AsyncMock's return value is what awaiting the call gives."""
    result = api.result(callee, UNKNOWN_ARGUMENTS)
    return each(result, lambda arm: protocols.outcome(api, arm, Op.AWAIT) if is_of(arm, "typing.Coroutine") else arm)


def of_call(claim: Claim, callee: Real, result: Real) -> Real:
    """Return what calling a double gives. With the spec of a callable class, that is no surer than its `__call__`."""
    plays_both = any(isinstance(arm, ClassObject) and as_instance(arm) in solid(callee) for arm in solid(callee))
    # An abstract `__call__` seems to give None.
    is_open = claim.how is How.SPEC and plays_both and not all(map(solid, arms(result)))
    return (
        Unknown("the double may be playing a class, or an instance that is called", code=Reason.AMBIGUOUS)
        if is_open
        else result
    )


def by_name(api: Api, name: str, shown: tuple[str, ...]) -> Real:
    """Return the class of this name that production defines or imports, if it has most of a fake's members."""
    shared = {real: len(set(shown) & set(members.listed(api, real))) for real in api.classes_named(name)}
    alike = [real for real, count in shared.items() if count >= 2 and 2 * count > len(shown)]
    return (
        alike[0]
        if len(alike) == 1
        else Unknown(f"no one class called {name} has most of the fake's members", code=Reason.UNBOUND)
    )


def _weakness(claim: Claim, real: Real, inferred: Real) -> str:
    """Say why a claim is no proof. It is one only where production itself supplies nothing else."""
    if claim.how is How.NAME:
        return "only its name ties the fake to that real"
    if len(claim.steps) > (claim.how is How.PATCH):
        return "the test took this mock from another, and may be using it in a second role"
    if claim.how is How.REPLACED:
        return "only the test's own object shows what this is"
    if claim.how is How.BASE and is_own(real):
        return "production may be written for subclasses of its own class"
    supplied = [arm for arm in arms(inferred) if isinstance(arm, Unknown) and not _is_left_to_users(arm)]
    if supplied and claim.how in (How.SPEC, How.BASE):
        return f"only the test's {claim.how} says what it is, and production may supply another: {supplied[0].reason}"
    return ""


def _is_left_to_users(arm: Unknown) -> bool:
    return arm.injected and arm.code is not Reason.UNREACHED


def merged(api: Api, inferred: Real, root: Root) -> Real:
    """Return what a value is, given what production's source shows and what one test claims."""
    claim = root.claim
    with api.aside() as provenance:
        real = claimed(api, claim, root.site.op is Op.CALL and not root.on_receiver)
    known = solid(inferred)
    if not solid(real):
        return real if claim.how is How.DECLARED else inferred
    if claim.how is not How.DECLARED and known and not _says_little(known):
        # A test may know the subclass, but where it disagrees with production, production decides.
        if claim.how in (How.PATCH, How.NAME) or not isinstance(real, Instance):
            return inferred
        related = [arm for arm in known if isinstance(arm, Instance) and arm.cls in real.cls.mro]
        if not related or any(arm.cls is real.cls for arm in related if is_settled(inferred)):
            return inferred
        if all(arm.exact for arm in related) and is_settled(inferred) and claim.how is not How.REPLACED:
            return inferred
    api.provenance.evidence = None
    api.provenance.claimed = True
    api.provenance.producer = provenance.producer or api.provenance.producer
    weakness = _weakness(claim, real, inferred)
    return resting_on(real, Basis.TEST_CLAIM, weakness) if weakness else real


def _says_little(known: list[Real]) -> bool:
    return not any(isinstance(arm, Function | ModuleObject | Super) for arm in known) and (
        is_vague(union(known)) or all(isinstance(arm, Routine) for arm in known)
    )
