"""Give doubles their roles, and pass those on to the doubles that they hand out."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Function,
    Instance,
    Member,
    MemberKind,
    Real,
    doubts,
    each,
    is_of,
    solid,
)
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.confidence import NO_REAL, is_left_open
from mockfidelity.binding.doubles.model import CALL, Double, Role
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.layout import FileRole
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import DoubleKind, Op
from mockfidelity.inference import naming, protocols
from mockfidelity.inference.engine import Api

MAX_ROLES = 24
_NO_STEP = Doubt(Reason.UNTYPED, "it is not known what its holder's real gives there")


def awaited(api: Api, result: Real) -> Real:
    """An async double is set up with what awaiting the call gives."""
    return each(result, lambda arm: protocols.outcome(api, arm, Op.AWAIT) if is_of(arm, "typing.Coroutine") else arm)


def _is_telling(api: Api, real: Real) -> bool:
    """Production holds a plain value until it is given the real thing, and a test's own class is no real."""
    scope = naming.scope_of(api, real)
    is_builtin = isinstance(real, Instance) and real.cls.module.name == "builtins"
    return not is_builtin and not (scope and api.sources.files.role(scope.module.path) is FileRole.TEST)


def roles_in(
    api: Api, real: Real, bound: Evidence | None, certainty: Certainty = Certainty.PROVEN, member: Member | None = None
) -> list[Role]:
    """Return a role for each thing that a value can be."""
    found = [arm for arm in solid(real) if _is_telling(api, arm)]
    is_open = any(isinstance(arm, Instance) and arm.cls.is_protocol for arm in found)
    takes_others = is_left_open(real) or bool(doubts(real))
    # A function that takes a callback takes any, whichever ones production happens to give it.
    is_open |= takes_others and any(isinstance(arm, Function) for arm in found)
    if doubts(real) or is_open or len(found) < len(solid(real)):
        certainty = min(certainty, Certainty.LIKELY)
    return [Role(arm, certainty, bound, member, needs_likeness=takes_others) for arm in found]


def _step(api: Api, role: Role, step: str) -> list[Role]:
    with api.query():
        if step == CALL:
            return roles_in(api, awaited(api, api.result(role.real, UNKNOWN_ARGUMENTS)), role.bound, role.certainty)
        # Tests configure a patched class's methods on the class, as often as on what it returns.
        found = api.member(as_instance(role.real), step)
        if not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
            return []
        return roles_in(api, found.value(), role.bound, role.certainty, found)


def followed(api: Api, roles: Iterable[Role], steps: tuple[str, ...]) -> list[Role]:
    found = list(roles)
    for step in steps:
        found = [each for role in found for each in _step(api, role, step)]
    return found


def add(api: Api, double: Double, roles: Iterable[Role]) -> bool:
    """Tell whether any of the roles is new. A fake class put in a class's place stands for that class's instances."""
    known = len(double.roles)
    for role in roles:
        if double.kind is DoubleKind.FAKE:
            role = replace(role, real=as_instance(role.real))
        if role not in double.roles:
            double.has_second_role |= len(double.roles) >= MAX_ROLES
            double.roles += [role] * (len(double.roles) < MAX_ROLES)
    return len(double.roles) > known


def place(api: Api, double: Double, roles: list[Role], otherwise: Doubt = NO_REAL) -> None:
    """Note one place where a test puts a double, with the reals that belong there."""
    double.placements += 1
    double.unknown += [otherwise] * (not roles)
    add(api, double, roles)


def spread(api: Api, doubles: list[Double]) -> None:
    """Follow `hands_out` until no double gains a role."""
    waiting = deque(double for double in doubles if double.roles)
    while waiting:
        holder = waiting.popleft()
        waiting += [given for steps, given in holder.hands_out if add(api, given, followed(api, holder.roles, steps))]
    for holder in doubles:
        for steps, given in holder.hands_out:
            roles = followed(api, holder.roles, steps)
            place(api, given, roles, _NO_STEP)
            # `broker.channel.return_value = broker` casts it a second time, even if we cannot tell as what.
            given.has_second_role |= not roles and given in (holder, holder.maker)
