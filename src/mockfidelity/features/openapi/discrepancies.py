"""Say what a document has against a request, or against a key that production read from a reply."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import ITEMS, NO_BODY, Exchange, ReplyRead, Shape
from mockfidelity.features.openapi.documents import Node
from mockfidelity.features.openapi.schemas import Arm, arms, is_read_only, type_names
from mockfidelity.features.openapi.services import Operation

# OpenAPI says to ignore these where an operation lists them.
_IGNORED_HEADERS = frozenset({"accept", "content-type", "authorization"})


class Objection(NamedTuple):
    """A `Discrepancy`, with the `node` of the document that shows it."""

    problem: Problem
    certainty: Certainty
    member: str
    text: str
    node: Node | None = None
    names: tuple[str, ...] = ()


def _proven(condition: bool) -> Certainty:
    return Certainty.PROVEN if condition else Certainty.LIKELY


def to_request(exchange: Exchange, operation: Operation, credentials: set[str]) -> Iterator[Objection]:
    parameters = operation.parameters()
    forms = exchange.body if exchange.is_form else None
    for place, sent in {"query": exchange.query, "header": exchange.headers, "formData": forms}.items():
        if sent is None:
            continue
        # `filter[state]` and `ids[]` belong to `filter` and `ids`.
        given = {part for name, _ in sent.fields for part in (name, name.partition("[")[0])}
        listed = {each["name"].text: each for each in parameters if each["in"].text == place}
        # The members of an object are sent as parameters of their own.
        spread = {n for n, each in listed.items() if any("object" in (a.types or ()) for a in arms([each["schema"]]))}
        for name, each in listed.items():
            spelled = name.lower() if place == "header" else name
            is_needed = each["required"].value is True and name not in spread and spelled not in _IGNORED_HEADERS
            if is_needed and sent.complete and spelled not in given:
                text = f"requires the {place.replace('Data', '')} parameter {name!r}, which production does not send"
                # A key is often set up only outside tests.
                yield Objection(
                    Problem.REFUSED_REQUEST, _proven(place != "header" and name not in credentials), name, text, each
                )
        if place == "query" and not spread and all(each["name"].text for each in parameters):
            for name, _ in sent.fields:
                if {name, name.partition("[")[0]}.isdisjoint({*listed, *credentials}):
                    text = f"has no query parameter {name!r}"
                    yield Objection(
                        Problem.REFUSED_REQUEST, Certainty.LIKELY, name, text, operation.node, tuple(listed)
                    )
    holder, schema = operation.request_body(exchange.is_form)
    if exchange.body == NO_BODY:
        if holder["required"].value is True:
            yield Objection(
                Problem.REFUSED_REQUEST, Certainty.PROVEN, "body", "requires a body, and production sends none", holder
            )
    elif exchange.body and schema:
        yield from _to_value(exchange.body, [schema], "body", exchange.is_form)


def _to_value(sent: Shape, nodes: list[Node], name: str, is_form: bool) -> list[Objection]:
    found = arms(nodes)
    fitting = [arm for arm in found if arm.takes(sent.type)]
    if not fitting:
        text = f"takes {type_names(found)} for {name!r}, and production sends {sent.type}"
        # Documents often forget to say what may be null.
        return [Objection(Problem.REFUSED_REQUEST, _proven(sent.type != "null"), name, text, nodes[0])]
    each = ([*_to_parts(sent, arm, name, is_form)] for arm in fitting)
    return min(each, key=lambda all_: (sum(o.certainty is Certainty.PROVEN for o in all_), len(all_)))


def _to_parts(sent: Shape, arm: Arm, name: str, is_form: bool) -> Iterator[Objection]:
    for item in sent.items if arm.items else ():
        yield from _to_value(item, arm.items, name, is_form)
    if sent.type != "object":
        return
    fields = {key.partition("[")[0] if is_form else key: inner for key, inner in sent.fields}
    for key in sorted(arm.required - fields.keys()):
        if not is_read_only(arm.properties.get(key, [])):
            text = f"requires the field {key!r}, which production does not send"
            yield Objection(Problem.REFUSED_REQUEST, _proven(sent.complete), key, text, arm.node)
    for key, inner in fields.items():
        if nodes := arm.properties.get(key, arm.others):
            yield from _to_value(inner, nodes, key, is_form)
        elif not arm.is_free_form:
            text = f"{'forbids' if arm.is_closed else 'does not mention'} the field {key!r}, which production sends"
            yield Objection(Problem.REFUSED_REQUEST, _proven(arm.is_closed), key, text, arm.node, tuple(arm.properties))


def to_read(read: ReplyRead, steps: tuple[str, ...], schemas: list[Node]) -> Objection | bool:
    """Return a discrepancy, or else whether the schemas bear the read out."""
    found = [arm for schema in schemas for arm in arms([schema])]
    holder = "its reply"
    for depth, step in enumerate((*steps, read.key)):
        kind = "array" if step == ITEMS and depth < len(steps) else "object"
        fitting = [arm for arm in found if arm.takes(kind)]
        if found and not fitting:
            text = f"gives {type_names(found)} for {holder}, and the stub gives {kind}"
            member = next((each for each in reversed(steps[:depth]) if each != ITEMS), read.key)
            return Objection(Problem.OTHER_TYPE, _proven(not read.is_optional), member, text, found[0].node)
        inner = [arm.items if kind == "array" else arm.properties.get(step, arm.others) for arm in fitting]
        has_free_arm = any(
            not nodes and (kind == "array" or a.is_free_form) for a, nodes in zip(fitting, inner, strict=True)
        )
        if not any(inner):
            # An invented key further up is the business of the read that went through it.
            return False if has_free_arm or not fitting or depth < len(steps) else _absent(read, fitting)
        found = [arm for nodes in inner if nodes for arm in arms(nodes)] + [Arm(is_open=True)] * has_free_arm
        holder = holder if kind == "array" else repr(step)
    if any(arm.takes(read.type) for arm in found):
        return True
    text = f"gives {type_names(found)} for {read.key!r}, and the stub gives {read.type}"
    return Objection(
        Problem.OTHER_TYPE, _proven(read.type != "null" and not read.is_optional), read.key, text, found[0].node
    )


def _absent(read: ReplyRead, fitting: list[Arm]) -> Objection | bool:
    names = tuple(dict.fromkeys(name for arm in fitting for name in arm.properties))
    if read.is_optional and not set(read.beside).isdisjoint(names):
        return False  # Production also tries a key that the reply has.
    is_forbidden = all(arm.is_closed for arm in fitting)
    text = f"{'never gives' if is_forbidden else 'does not mention'} the key {read.key!r}, which the stub supplies"
    return Objection(
        Problem.NO_KEY, _proven(is_forbidden and not read.is_optional), read.key, text, fitting[0].node, names
    )
