"""The hint for production's use of a double: the change to production, and then the change to the double."""

from __future__ import annotations

from mockfidelity.analysis.hints import calls, members, values, writes
from mockfidelity.analysis.hints.mend import Mend
from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Absent,
    Instance,
    Member,
    MemberKind,
    Record,
    is_of,
    solid,
)
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.sightings import DoubleKind, Op, Supply
from mockfidelity.inference import naming
from mockfidelity.inference.questions import Remedy, RemedyQuestion
from mockfidelity.rules import (
    async_mismatch,
    bad_call,
    invented_attribute,
    invented_key,
    invented_protocol,
    invented_setter,
    invented_target,
    kind_mismatch,
    signature_drift,
    wrong_argument_type,
    wrong_value_type,
)
from mockfidelity.rules.rule import Violation


def for_use(binding: Binding, use: Use, violation: Violation, path: str) -> Hint | None:
    """`path` is what the finding is about. An adapter knows its library better than any principle does."""
    api, culprit = binding.api, violation.culprit
    mend = _by_principle(binding, use, violation)
    name = binding.member
    if violation.rule in (bad_call.RULE.name, wrong_argument_type.RULE.name):
        name = use.misfit.where if use.misfit else (culprit and culprit.name) or ""
    remedy: Remedy | None = api.ask(RemedyQuestion(violation.rule, path, use.real, name))
    if remedy:
        mend = Mend(remedy.production, remedy.double, remedy.names)
    if mend is None:
        return None
    parts = [mend.production, _on_double(use, violation, mend)]
    holder = getattr(violation.subject, "holder", None)
    if use.sighting.kind is DoubleKind.FAKE and isinstance(holder, Instance) and not holder.cls.module.is_project:
        parts[1] += f" (`mockfidelity generate {naming.public_path(api, holder)}` writes a faithful fake)"
    return Hint("; ".join(filter(None, parts)), mend.names)


def _by_principle(binding: Binding, use: Use, violation: Violation) -> Mend | None:
    api, about = binding.api, violation.subject
    match violation.rule:
        case invented_attribute.RULE.name | invented_target.RULE.name if isinstance(about, Absent | Member):
            absent = Absent(about.holder, about.name)
            if use.op is Op.IMPORT:
                return members.for_import(binding, absent)
            if others := members.for_other_arms(binding, absent):
                return others
            mend = members.for_member(api, absent, lambda member: members.serves(binding, member))
            return mend._replace(production=f"drop the probe, and {mend.production}") if use.op is Op.PROBE else mend
        case invented_key.RULE.name if isinstance(use.real, Record) and use.key is not None:
            return members.for_key(use.real, use.key)
        case invented_setter.RULE.name if isinstance(about, Absent | Member):
            return writes.for_write(api, about)
        case invented_protocol.RULE.name:
            return values.for_protocol(api, use, binding.parent)
        case bad_call.RULE.name if use.acceptance and use.acceptance.problem:
            return calls.for_refusal(api, use.acceptance)
        case bad_call.RULE.name if use.misfit:
            return calls.for_keys(use.misfit)
        case wrong_argument_type.RULE.name if use.misfit:
            return calls.for_type(api, use.misfit)
        case wrong_value_type.RULE.name:
            return values.for_value(api, use)
        case kind_mismatch.RULE.name if isinstance(about, Member):
            return _for_kind(binding, about, violation)
        case async_mismatch.RULE.name:
            is_plain = use.op is Op.AWAIT
            name = f"the double's {about.name}" if isinstance(about, Member) else "the double"
            kind = "a plain function, or a Mock" if is_plain else "an `async def`, or an AsyncMock"
            return Mend(violation.hint, f"make {name} {kind}")
        case signature_drift.RULE.name:
            return Mend("", "give the double the real's parameters")
    return Mend(violation.hint) if violation.hint else None


def _for_kind(binding: Binding, member: Member, violation: Violation) -> Mend:
    name, api = member.name, binding.api
    if member.kind is not MemberKind.METHOD:
        return Mend(violation.hint, f"make the double's {name} a plain value")
    result = solid(api.result(member.value(), UNKNOWN_ARGUMENTS))
    if result and all(is_of(arm, "typing.Coroutine") for arm in result):
        return Mend(f"call and await it, as in `await x.{name}()`", f"make the double's {name} an async method")
    return Mend(violation.hint, f"make the double's {name} a method")


def _on_double(use: Use, violation: Violation, mend: Mend) -> str:
    if mend.double:
        return mend.double
    sighting, name = use.sighting, getattr(violation.subject, "name", "")
    match violation.rule:
        case bad_call.RULE.name | wrong_argument_type.RULE.name:
            if sighting.kind is DoubleKind.MOCK:
                return "change what the test expects of the call to match"
            return "have the double take what the real takes"
        case invented_setter.RULE.name:
            is_setter = sighting.supply is Supply.SETTER
            return "remove the double's setter" if is_setter else "have the double work the same way"
        case invented_key.RULE.name:
            return "change the double's reply to match"
        case invented_attribute.RULE.name | invented_target.RULE.name:
            return f"change the double's {name} to match" if mend.names else f"take {name} off the double"
    return "have the double work as the real does"
