"""Set one trait of a double beside one of its reals."""

from __future__ import annotations

from dataclasses import replace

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
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.confidence import why_unknown
from mockfidelity.binding.doubles import parameters, results, roles
from mockfidelity.binding.doubles.model import Role, Trait
from mockfidelity.binding.offer import Mismatch, Offer, OfferedAs
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.members import is_special


def _all_lack(api: Binder, real: Real, name: str) -> bool:
    found = arms(real)
    return bool(found) and all(isinstance(api.member(arm, name), Absent) for arm in found)


def _is_async(api: Binder, result: Real) -> bool | None:
    if arms(result) and all(is_of(arm, "typing.Coroutine") for arm in arms(result)):
        return True
    return False if _all_lack(api, result, "__await__") else None


def _as_callable(api: Binder, trait: Trait, found: Member | Real, callee: Real) -> Offer:
    if isinstance(found, Member) and is_special(found.name) and not trait.name:
        # A function that is set as a mock's magic method is given the mock first.
        trait = replace(trait, parameters=trait.parameters[1:])
    if not isinstance(callee, Function | Routine | ClassObject):
        is_value = bool(solid(callee)) and _all_lack(api, callee, "__call__")
        return Offer(api, trait.form, found, real_is_callable=False if is_value else None)
    # A Callable annotation is only the least that production needs of a callback.
    if isinstance(callee, Routine) and not callee.signature.enforced:
        return Offer(api, trait.form, found)
    needs_result = trait.is_async is not None or trait.result is not None
    result = api.result(callee, UNKNOWN_ARGUMENTS) if needs_result else ANY
    given, wanted = trait.result, roles.awaited(api, result)
    # An AsyncMock in a class's place is there for the sake of its methods.
    real_is_async = None if isinstance(callee, ClassObject) else _is_async(api, result)
    is_unsure = trait.is_async and real_is_async is None and not isinstance(callee, ClassObject)
    is_unsure = is_unsure or (given is not None and any(isinstance(arm, Unknown) for arm in arms(wanted)))
    return Offer(
        api,
        trait.form,
        found,
        trait.is_async,
        real_is_async,
        True,
        tuple(parameters.unknown(api, trait.parameters, callee)) if trait.parameters else (),
        Mismatch(given, wanted) if given and results.is_other_kind(api, given, wanted) else None,
        why_unknown(wanted) if is_unsure else None,
    )


def offer(api: Binder, trait: Trait, role: Role) -> Offer | Unknown:
    if not trait.name:
        is_function = isinstance(role.real, Function | Routine | ClassObject)
        # Anything else that is called is checked as its holder's trait.
        found = role.member or role.real
        if role.is_behind_a_mock and not trait.is_async:
            trait = replace(trait, is_async=None)
        return _as_callable(api, trait, found, role.real) if is_function else Offer(api, OfferedAs.ANY, found)
    member = api.member(as_instance(role.real), trait.name)
    if isinstance(member, Absent) and isinstance(role.real, ClassObject):
        member = api.member(role.real, trait.name)
    if isinstance(member, Unknown):
        return member
    if isinstance(member, Member) and member.kind is MemberKind.DYNAMIC:
        return Unknown(f"the real makes {member.name} in __getattr__", code=Reason.DYNAMIC)
    if isinstance(member, Member) and trait.form is OfferedAs.METHOD:
        return _as_callable(api, trait, member, member.value())
    return Offer(api, trait.form, member)
