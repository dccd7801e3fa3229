"""Hold the shape of a value, which is its keys and types, against a schema."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations
from typing import NamedTuple

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import ANY_KEY, ITEMS, Shape
from mockfidelity.features.openapi import forms
from mockfidelity.features.openapi.documents import Node
from mockfidelity.features.openapi.schemas import Alternative, alternatives, has_flag, type_names


class Objection(NamedTuple):
    """A `Discrepancy`, with the `node` of the document that shows it."""

    problem: Problem
    certainty: Certainty
    member: str
    text: str
    node: Node | None = None
    names: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()


def doubt(text: str) -> Objection:
    """Return an objection that makes no finding, and only keeps a use from being faithful."""
    return Objection(Problem.NOT_DESCRIBED, Certainty.UNKNOWN, "", text)


def proven_if(condition: bool) -> Certainty:
    return Certainty.PROVEN if condition else Certainty.LIKELY


def weight(objections: list[Objection]) -> list[int]:
    """Order the readings of a document, with the one that objects least first."""
    return [sum(each.certainty is certainty for each in objections) for certainty in reversed(Certainty)]


@dataclass
class Conformance:
    """Checks one request's or one reply's value. Each objection has the `steps` from that value to what is at fault."""

    # A reply may leave keys out, since a stub may offer less than its real.
    is_reply: bool = False
    # The values of a form or a parameter are all text. Their shapes say what that text looks like.
    is_text: bool = False
    # A merge patch has only what changes, and null for what goes.
    is_patch: bool = False
    _done: dict[tuple[object, ...], list[Objection]] = field(default_factory=dict)

    def objections(self, value: Shape, schemas: list[Node], name: str) -> list[Objection]:
        # Each alternative of a union may lead to the same schema again, at every level.
        key = (value, name, *(id(each.value) for each in schemas))
        if key not in self._done:
            self._done[key] = self._objections(value, schemas, name)
        return self._done[key]

    def _objections(self, value: Shape, schemas: list[Node], name: str) -> list[Objection]:
        found = alternatives(schemas)
        if not value.type and not any(each.says_nothing for each in found):
            return [doubt(f"describes {name!r}, whose value could not be read")]
        fitting = [each for each in found if self._takes(each, value.type)]
        if not fitting:
            return [self._other_type(value.type, found, name, schemas[0])]
        tried = [(each, [*self._to_parts(value, each, name)]) for each in fitting]
        if together := self._overlapping(value, tried, name):
            tried.append((together, [*self._to_parts(value, together, name)]))
        if _are_rivals([each for each, objections in tried if not objections]):
            return [doubt(f"takes exactly one of several forms for {name!r}, and the value fits more")]
        return min((objections for _, objections in tried), key=weight)

    def _takes(self, alternative: Alternative, kind: str) -> bool:
        is_scalar_text = self.is_text and kind not in ("object", "array")
        return alternative.takes(kind) or (is_scalar_text and any(map(alternative.takes, ("string", "array"))))

    def _other_type(self, kind: str, found: list[Alternative], name: str, node: Node) -> Objection:
        # Documents often forget to say what may be null.
        certainty, wanted = proven_if(kind != "null"), type_names(found)
        if self.is_reply:
            text = f"gives {wanted} for {name!r}, and the stub gives {kind}"
            return Objection(Problem.OTHER_TYPE, certainty, name, text, node)
        text = f"takes {wanted} for {name!r}, and production sends {kind}"
        # There are many ways to write a value as text, and servers differ in which they take.
        if self.is_text or (self.is_patch and kind == "null"):
            return doubt(text)
        return Objection(Problem.REFUSED_REQUEST, certainty, name, text, node)

    def _overlapping(
        self, value: Shape, tried: list[tuple[Alternative, list[Objection]]], name: str
    ) -> Alternative | None:
        """Join the branches of an `anyOf` that a value satisfies, apart from having the keys of the others."""
        if value.type != "object" or not all(objections for _, objections in tried):
            return None

        def is_satisfied(branch: Alternative) -> bool:
            opened = replace(branch, is_open=True, is_closed=False, others=[])
            return all(each.certainty is not Certainty.PROVEN for each in self._to_parts(value, opened, name))

        satisfied = [each for each, _ in tried if each.may_overlap and is_satisfied(each)]
        if len(satisfied) < 2:
            return None
        disputed = frozenset[str]().union(*(each.disputed for each in satisfied))
        return replace(reduce(Alternative.joined, satisfied), disputed=disputed)

    def _to_parts(self, value: Shape, alternative: Alternative, name: str) -> Iterator[Objection]:
        if alternative.doubt:
            yield doubt(f"has a schema for {name!r} that {alternative.doubt}")
        if value.type == "object":
            yield from self._to_fields(
                forms.nested(value, alternative.properties) if self.is_text else value, alternative
            )
        elif alternative.items:
            # A form gives a list by repeating its name.
            is_one_item = self.is_text and not alternative.takes(value.type)
            for item in [value] if is_one_item else value.items:
                yield from _below(ITEMS, self._to_item(item, alternative.items, name, is_one_item))

    def _to_item(self, item: Shape, schemas: list[Node], name: str, is_whole_value: bool) -> list[Objection]:
        if is_whole_value and any("array" in (each.types or ()) for each in alternatives(schemas)):
            return [doubt(f"takes a list of lists for {name!r}")]
        return self.objections(item, schemas, name)

    def _to_fields(self, value: Shape, alternative: Alternative) -> Iterator[Objection]:
        given = {key for key, _ in value.fields}
        # In a form, the members of an object may be sent as fields of their own.
        absent = (nodes for key, nodes in alternative.properties.items() if key not in given)
        may_be_spread = self.is_text and any(map(is_object, absent))
        if not self.is_reply:
            for key in sorted(alternative.required - given):
                yield from self._missing(key, alternative, value.complete and ANY_KEY not in given)
        for key, inner in value.fields:
            schemas = alternative.properties.get(key, alternative.others)
            if key in alternative.disputed:
                yield doubt(f"lists the key {key!r} in one part of a schema, and rules it out in another")
            elif self.is_reply and has_flag(schemas, "writeOnly"):
                yield write_only(key, schemas[0])._replace(steps=(key,))
            elif not self.is_reply and has_flag(schemas, "readOnly"):
                yield doubt(f"marks {key!r} as readOnly, and production sends it")
            elif schemas:
                yield from _below(key, self.objections(inner, schemas, key))
            elif not alternative.is_free_form and key not in alternative.required:
                unlisted = self._unlisted(key, alternative)
                yield doubt(unlisted.text) if may_be_spread else unlisted
            elif alternative.is_closed:
                yield doubt(f"both allows and forbids the key {key!r}")

    def _missing(self, key: str, alternative: Alternative, is_all_seen: bool) -> Iterator[Objection]:
        schemas, text = (
            alternative.properties.get(key, []),
            f"requires the field {key!r}, which production does not send",
        )
        if has_flag(schemas, "readOnly"):
            # Only OpenAPI 3.0 lifts `required` for it, and only where the flag is on the property itself.
            own = alternative.node["properties"][key] if alternative.node else None
            is_plain = own is not None and own["readOnly"].value is True and "$ref" not in own.value
            if not is_plain or len(schemas) > 1 or schemas[0].document.is_json_schema:
                yield doubt(f"{text}, though it is marked readOnly")
        elif self.is_patch or (self.is_text and is_object(schemas)):
            yield doubt(text)
        else:
            yield Objection(Problem.REFUSED_REQUEST, proven_if(is_all_seen), key, text, alternative.node)

    def _unlisted(self, key: str, alternative: Alternative) -> Objection:
        if key == ANY_KEY:
            return doubt(f"does not mention a key that {'the stub supplies' if self.is_reply else 'production sends'}")
        if self.is_reply:
            return no_key(key, [alternative])._replace(steps=(key,))
        text = f"{'forbids' if alternative.is_closed else 'does not mention'} the field {key!r}, which production sends"
        # Servers take from a form the fields that they know, before they validate it.
        certainty = proven_if(alternative.is_closed and not self.is_text)
        return Objection(Problem.REFUSED_REQUEST, certainty, key, text, alternative.node, tuple(alternative.properties))


def no_key(key: str, fitting: list[Alternative]) -> Objection:
    names = tuple(dict.fromkeys(name for each in fitting for name in each.properties))
    is_forbidden = all(each.is_closed for each in fitting)
    text = f"{'never gives' if is_forbidden else 'does not mention'} the key {key!r}, which the stub supplies"
    return Objection(Problem.NO_KEY, proven_if(is_forbidden), key, text, fitting[0].node, names)


def write_only(key: str, node: Node) -> Objection:
    text = f"never gives the key {key!r}, which is writeOnly, and the stub supplies it"
    # From OpenAPI 3.1 on it is a remark, which no validator enforces.
    return Objection(Problem.NO_KEY, proven_if(not node.document.is_json_schema), key, text, node)


def is_object(schemas: list[Node]) -> bool:
    return any(each.properties or "object" in (each.types or ()) for each in alternatives(schemas))


def _below(step: str, objections: list[Objection]) -> Iterator[Objection]:
    return (each._replace(steps=(step, *each.steps)) for each in objections)


def _are_rivals(fitting: list[Alternative]) -> bool:
    """Tell whether a value fits two branches of a `oneOf`, with nothing such as an `enum` to choose between them."""

    def goes_by_value(alternative: Alternative) -> bool:
        nodes = [*filter(None, [alternative.node]), *(n for nodes in alternative.properties.values() for n in nodes)]
        return any(node.resolved()[word].value for node in nodes for word in ("enum", "const", "pattern", "format"))

    plain = [dict(each.choices) for each in fitting if each.choices and not goes_by_value(each)]
    return any(one[key] != other[key] for one, other in combinations(plain, 2) for key in one.keys() & other.keys())
