"""Put a violation into words: what it is about, and where that is defined."""

from __future__ import annotations

from difflib import SequenceMatcher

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
    Signature,
)
from mockfidelity.core.findings import Hint
from mockfidelity.core.places import Evidence
from mockfidelity.inference import naming, signatures
from mockfidelity.inference.engine import Api
from mockfidelity.rules.rule import Subject

_MAX_NAMES = 3
_MAX_PARAMETERS = 10


def subject(api: Api, about: Member | Absent | Real | Subject) -> Subject:
    if isinstance(about, Subject):
        return about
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


def abridged(definition: Evidence | None, about: object, hint: Hint | None) -> Evidence | None:
    """Of a long signature, show only the parameters that are required or that the hint names."""
    callee = about.value() if isinstance(about, Member) and about.kind is MemberKind.METHOD else about
    if definition is None or not isinstance(callee, Function | Routine):
        return definition
    taken = signatures.written(callee.scope) if isinstance(callee, Function) else callee.signature.parameters
    kept = tuple(each for each in taken if each.required or (hint and each.name in hint.names))
    if len(taken) <= _MAX_PARAMETERS or len(kept) == len(taken):
        return definition
    shown = spell(callee.path.rpartition(".")[2], Signature(kept, Real))
    return Evidence(definition.place, f"{shown} and {len(taken) - len(kept)} optional parameters")
