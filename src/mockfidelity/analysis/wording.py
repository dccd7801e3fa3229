"""Put a violation into words: what it is about, where that is defined, and what to use instead."""

from __future__ import annotations

from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from mockfidelity.api.describe import spell
from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Function,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Real,
    Record,
    Routine,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Dependency, Hint
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import DoubleKind
from mockfidelity.inference import members, naming
from mockfidelity.inference.engine import Api
from mockfidelity.rules import bad_call, invented_key, signature_drift, wrong_argument_type
from mockfidelity.rules.rule import Violation

_MAX_NAMES = 3


class Subject(NamedTuple):
    real: str
    member: str
    title: str
    dependency: Dependency | None
    definition: Evidence | None
    aliases: tuple[str, ...] = ()


def subject(api: Api, about: Member | Absent | Real) -> Subject:
    if isinstance(about, Member) and isinstance(about.holder, ModuleObject):
        # A module may only pass on what another defines.
        value = about.value()
        is_class = isinstance(value, ClassObject) and isinstance(value.of, Instance)
        if is_class or (isinstance(value, Function) and api.sources.is_project(about.holder.name)):
            about = value
    if isinstance(about, Member | Absent):
        holder, real = about.holder, naming.public_path(api, about.holder)
        definition = naming.definition(api, about if isinstance(about, Member) else holder)
        if isinstance(about, Member) and about.kind is MemberKind.METHOD:
            value = about.value()
            if isinstance(value, Function):
                definition = naming.definition(api, value.scope)
            elif isinstance(value, Routine) and definition:
                definition = Evidence(definition.place, spell(about.name, value.signature))
        scopes = (naming.scope_of(api, holder), about.scope if isinstance(about, Member) else None)
        aliases = tuple(sorted({scope.path for scope in scopes if scope} - {real}))
        title = (
            f"{real}[{about.name!r}]"
            if isinstance(holder, Record) and isinstance(about, Absent)
            else f"{real}.{about.name}"
        )
        return Subject(real, about.name, title, naming.dependency(api, holder), definition, aliases)
    path = naming.public_path(api, about)
    home, _, name = path.rpartition(".")
    real = home if isinstance(about, Function | Routine) and home else path
    return Subject(real, name, path, naming.dependency(api, about), naming.definition(api, about))


def nearest(name: str, names: list[str]) -> list[str]:
    """Return the names most like one, favouring those that share a word with it."""
    words = {word.rstrip("s") for word in name.lower().split("_") if word}

    def likeness(other: str) -> float:
        shared = words & {word.rstrip("s") for word in other.lower().split("_")}
        return SequenceMatcher(None, name.lower(), other.lower()).ratio() + 0.4 * bool(shared)

    ranked = sorted(
        (other for other in names if other != name and (other[0] != "_" or name[0] == "_")), key=likeness, reverse=True
    )
    return ([other for other in ranked if likeness(other) > 0.6] or ranked)[:_MAX_NAMES]


def hint(api: Api, use: Use, violation: Violation) -> Hint | None:
    """Say what to write instead. A hand-written fake of a dependency is better generated."""
    found = _nearest_fix(api, use, violation)
    holder = getattr(violation.subject, "holder", None)
    if use.sighting.kind is not DoubleKind.FAKE or not isinstance(holder, Instance) or holder.cls.module.is_project:
        return found
    advice = f"`mockfidelity generate {naming.public_path(api, holder)}` writes a faithful fake"
    return Hint(f"{found.text}; {advice}", found.names) if found else Hint(advice)


def _nearest_fix(api: Api, use: Use, violation: Violation) -> Hint | None:
    about, signature = violation.subject, use.acceptance and use.acceptance.signature
    if violation.hint:
        return Hint(violation.hint)
    if violation.rule in (bad_call.RULE.name, signature_drift.RULE.name) and signature:
        taken = [parameter.name for parameter in signature.parameters]
        keyword = violation.culprit and violation.culprit.name
        if keyword and (close := get_close_matches(keyword, taken, _MAX_NAMES, 0.65)) and keyword not in taken:
            return Hint(f"the nearest parameters are {', '.join(close)}", tuple(close))
        return Hint(f"it takes {spell('', signature)}", tuple(taken))
    if isinstance(about, Absent) and isinstance(about.holder, Record) and violation.rule == invented_key.RULE.name:
        close = nearest(about.name, list(about.holder.fields()))
        return Hint(f"the real has {', '.join(map(repr, close))}", tuple(close)) if close else None
    name = use.sighting.site.member or getattr(use.found, "name", "")
    if violation.rule == wrong_argument_type.RULE.name or not name or name.startswith("__"):
        return None
    close = nearest(name, members.listed(api, use.real))
    is_method = [getattr(api.member(use.real, each), "kind", None) is MemberKind.METHOD for each in close]
    spelt = ", ".join(each + "()" * method for each, method in zip(close, is_method, strict=True))
    return Hint(f"{naming.public_path(api, use.real).rpartition('.')[2]} has {spelt}", tuple(close)) if close else None
