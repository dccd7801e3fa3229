"""Say what a document has against what production read from a stubbed reply."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import ITEMS, ReplyRead, Shape
from mockfidelity.features.openapi.conformance import (
    Conformance,
    Objection,
    doubt,
    no_key,
    proven_if,
    write_only,
)
from mockfidelity.features.openapi.documents import Node
from mockfidelity.features.openapi.schemas import Alternative, alternatives, has_flag, type_names


@dataclass(frozen=True)
class _Part:
    """What a document says of one part of a reply, which may satisfy any of the lists of `schemas`."""

    name: str
    schemas: list[list[Node]]
    # Whether some alternative on the way here does not list the key that was taken, and yet lets it through.
    is_unconstrained: bool = False
    # Whether such an alternative even expects keys that it does not list.
    is_free: bool = False

    @cached_property
    def alternatives(self) -> list[Alternative]:
        return [each for schemas in self.schemas for each in alternatives(schemas)]

    def taking(self, kind: str) -> list[Alternative]:
        return [each for each in self.alternatives if each.takes(kind)]

    def item(self) -> _Part:
        fitting = self.taking("array")
        is_free = self.is_free or not all(each.items for each in fitting)
        return replace(self, schemas=[each.items for each in fitting if each.items], is_free=is_free)

    def under(self, key: str) -> _Part:
        fitting = self.taking("object")
        silent = [each for each in fitting if key not in each.properties and not each.others]
        return _Part(
            name=repr(key),
            schemas=[*filter(None, (each.properties.get(key, each.others) for each in fitting))],
            is_unconstrained=self.is_unconstrained or any(not each.is_closed for each in silent),
            is_free=self.is_free or any(each.is_free_form or key in each.required for each in silent),
        )

    def weighed(self, objection: Objection) -> Objection:
        if self.is_free:
            return doubt(f"leaves open what {self.name} holds")
        is_only_likely = self.is_unconstrained and objection.certainty is Certainty.PROVEN
        return objection._replace(certainty=Certainty.LIKELY) if is_only_likely else objection


def to_read(read: ReplyRead, steps: tuple[str, ...], schemas: list[Node]) -> list[Objection]:
    """Hold a read against a reply that has any one of `schemas`. `steps` lead to the object that was read."""
    part, member = _Part("its reply", [[schema] for schema in schemas]), read.key
    for step in steps:
        if not part.taking("array" if step == ITEMS else "object") and not read.value:
            return [_other_container(part, "array" if step == ITEMS else "object", member, read)]
        inner = part.item() if step == ITEMS else part.under(step)
        # An invented key further up is the business of the read that went through it.
        if not inner.schemas:
            return [doubt(f"does not say what {part.name} holds")]
        part, member = inner, member if step == ITEMS else step
    if read.value:
        return [*map(part.weighed, _to_whole(read.value, part.schemas, part.name))]
    if not part.taking("object"):
        return [_other_container(part, "object", member, read)]
    return _to_key(read, part)


def _other_container(part: _Part, kind: str, member: str, read: ReplyRead) -> Objection:
    text = f"gives {type_names(part.alternatives)} for {part.name}, and the stub gives {kind}"
    certainty = proven_if(not read.is_optional)
    return part.weighed(Objection(Problem.OTHER_TYPE, certainty, member, text, part.alternatives[0].node))


def _to_key(read: ReplyRead, holder: _Part) -> list[Objection]:
    fitting, value = holder.taking("object"), holder.under(read.key)
    if not value.schemas:
        if value.is_free:
            return [doubt(f"leaves open which keys {holder.name} has")]
        return [holder.weighed(_as_read(no_key(read.key, fitting), read))]
    if all(has_flag(schemas, "writeOnly") for schemas in value.schemas):
        return [value.weighed(_as_read(write_only(read.key, value.schemas[0][0]), read))]
    if unsure := _doubt_about(read.key, fitting, holder.name):
        return [unsure]
    return [*map(value.weighed, _to_type(read, value.alternatives))]


def _doubt_about(key: str, fitting: list[Alternative], holder: str) -> Objection | None:
    """Say why a key that some alternative lists is not known to come."""
    listing = [each for each in fitting if key in each.properties or each.others]
    if any(not each.doubt and key not in each.disputed for each in listing):
        return None
    return doubt(f"has a schema for {holder} that {listing[0].doubt or f'both lists and rules out {key!r}'}")


def _to_whole(value: Shape, choices: list[list[Node]], holder: str) -> list[Objection]:
    """Hold all of an object against the schemas that it may have. Only what each of them refuses is refused."""
    check = Conformance(is_reply=True)
    tried = [check.objections(value, schemas, holder.strip("'")) for schemas in choices]
    if not all(tried) or not tried:
        return []
    refused = set.intersection(*({each.steps for each in objections} for objections in tried))
    certainties = {
        steps: min(each.certainty for objections in tried for each in objections if each.steps == steps)
        for steps in refused
    }
    return [each._replace(certainty=certainties.get(each.steps, Certainty.UNKNOWN)) for each in tried[0]]


def _to_type(read: ReplyRead, found: list[Alternative]) -> list[Objection]:
    fitting = [each for each in found if each.takes(read.type)]
    if any(not each.doubt for each in fitting):
        return []
    if fitting:
        return [doubt(f"has a schema for {read.key!r} that {fitting[0].doubt}")]
    text = f"gives {type_names(found)} for {read.key!r}, and the stub gives {read.type}"
    certainty = proven_if(read.type != "null" and not read.is_optional)
    return [Objection(Problem.OTHER_TYPE, certainty, read.key, text, found[0].node)]


def _as_read(absence: Objection, read: ReplyRead) -> Objection:
    """Weigh the absence of a key by how production reads it."""
    if read.is_guarded:
        return doubt(f"lacks the key {read.key!r}, but production has asked whether it is there")
    if not read.is_optional:
        return absence
    if not set(read.beside).isdisjoint(absence.names):
        return doubt(f"lacks the key {read.key!r}, but production also tries one that it has")
    return absence._replace(certainty=Certainty.LIKELY)
