"""Set one feature of a double beside one of its reals."""

from __future__ import annotations

from mockfidelity.api.reals import (
    ANY,
    UNKNOWN_ARGUMENTS,
    Absent,
    ClassObject,
    Function,
    Member,
    MemberKind,
    Real,
    Routine,
    Unknown,
    arms,
    is_of,
    solid,
)
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.doubles import parameters, results, roles
from mockfidelity.binding.doubles.model import Feature, Role
from mockfidelity.binding.offer import Mismatch, Offer, OfferedAs
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api


def _all_lack(api: Api, real: Real, name: str) -> bool:
    found = arms(real)
    return bool(found) and all(isinstance(api.member(arm, name), Absent) for arm in found)


def _is_async(api: Api, result: Real) -> bool | None:
    if arms(result) and all(is_of(arm, "typing.Coroutine") for arm in arms(result)):
        return True
    return False if _all_lack(api, result, "__await__") else None


def _as_callable(api: Api, feature: Feature, found: Member | Real, callee: Real) -> Offer:
    if not isinstance(callee, Function | Routine | ClassObject):
        is_value = bool(solid(callee)) and _all_lack(api, callee, "__call__")
        return Offer(feature.form, found, real_is_callable=False if is_value else None)
    # A Callable annotation is only the least that production needs of a callback.
    if isinstance(callee, Routine) and not callee.signature.enforced:
        return Offer(feature.form, found)
    needs_result = feature.is_async is not None or feature.result is not None
    result = api.result(callee, UNKNOWN_ARGUMENTS) if needs_result else ANY
    given, wanted = feature.result, roles.awaited(api, result)
    # An AsyncMock in a class's place is there for the sake of its methods.
    real_is_async = None if isinstance(callee, ClassObject) else _is_async(api, result)
    is_unsure = feature.is_async and real_is_async is None and not isinstance(callee, ClassObject)
    is_unsure = is_unsure or (given is not None and any(isinstance(arm, Unknown) for arm in arms(wanted)))
    return Offer(
        feature.form,
        found,
        feature.is_async,
        real_is_async,
        True,
        tuple(parameters.unknown(api, feature.parameters, callee)) if feature.parameters else (),
        Mismatch(given, wanted) if given and results.is_other_kind(api, given, wanted) else None,
        roles.why_unknown(wanted) if is_unsure else None,
    )


def offer(api: Api, feature: Feature, role: Role) -> Offer | Unknown:
    if not feature.name:
        is_function = isinstance(role.real, Function | Routine | ClassObject)
        # Anything else that is called is checked as its holder's feature.
        found = role.member or role.real
        return _as_callable(api, feature, found, role.real) if is_function else Offer(OfferedAs.ANY, found)
    member = api.member(as_instance(role.real), feature.name)
    if isinstance(member, Absent) and isinstance(role.real, ClassObject):
        member = api.member(role.real, feature.name)
    if isinstance(member, Unknown):
        return member
    if isinstance(member, Member) and member.kind is MemberKind.DYNAMIC:
        return Unknown(f"the real makes {member.name} in __getattr__", code=Reason.DYNAMIC)
    if isinstance(member, Member) and feature.form is OfferedAs.METHOD:
        return _as_callable(api, feature, member, member.value())
    return Offer(feature.form, member)
