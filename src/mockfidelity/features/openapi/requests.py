"""Say what a document has against a request."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import ANY_KEY, FORM, NO_BODY, SEVERAL_SEGMENTS, Exchange, Shape
from mockfidelity.features.openapi import forms, media
from mockfidelity.features.openapi.conformance import (
    Conformance,
    Objection,
    doubt,
    is_object,
    proven_if,
)
from mockfidelity.features.openapi.documents import Node
from mockfidelity.features.openapi.schemas import alternatives
from mockfidelity.features.openapi.services import Operation, takes_slashes

# OpenAPI says to ignore these where an operation lists them.
_IGNORED_HEADERS = frozenset({"accept", "content-type", "authorization"})
_NOTHING = Shape("object", complete=True)


def to_request(exchange: Exchange, operation: Operation, credentials: set[str]) -> Iterator[Objection]:
    form = exchange.body if exchange.is_form else _NOTHING if exchange.body == NO_BODY else None
    places = {"path": exchange.path, "query": exchange.query, "header": exchange.headers, "formData": form}
    for parameter in operation.parameters():
        place = parameter["in"].text
        if not place:
            yield doubt("has a parameter that cannot be followed")
        elif place != "body":
            yield from _to_parameter(parameter, places.get(place), operation, credentials)
    if exchange.query:
        yield from _to_unlisted(exchange.query, operation, credentials)
    yield from _to_body(exchange, operation)


def _schema_of(parameter: Node) -> Node:
    """Swagger 2 has a parameter's type on the parameter itself."""
    return parameter if parameter["type"].text else parameter["schema"]


def _listed(operation: Operation, place: str) -> dict[str, Node]:
    return {each["name"].text: each for each in operation.parameters() if each["in"].text == place}


def _to_parameter(
    parameter: Node, sent: Shape | None, operation: Operation, credentials: set[str]
) -> Iterator[Objection]:
    name, place, schema = parameter["name"].text, parameter["in"].text, _schema_of(parameter)
    spelled = name.lower() if place == "header" else name
    if place == "header" and spelled in _IGNORED_HEADERS:
        return
    fields = forms.nested(sent, _listed(operation, place)).fields if sent else ()
    # Some documents call a list `ids[]`, and their clients send `ids`.
    values = [value for key, value in fields if key in (spelled, spelled.removesuffix("[]"))]
    for value in values:
        if value.type == SEVERAL_SEGMENTS:
            if not takes_slashes(parameter):
                yield doubt(f"does not say that {name!r} may hold slashes")
        elif parameter["content"].value:
            yield doubt(f"takes a whole document for {name!r}, which is not checked")
        elif schema.value is not None:
            yield from Conformance(is_text=True).objections(value, [schema], name)
    is_spread = is_object([schema])
    if values or place == "path" or not (parameter["required"].value is True or (is_spread and fields)):
        return
    text = f"requires the {place.replace('Data', '')} parameter {name!r}, which production does not send"
    if is_spread:
        yield doubt(f"takes the members of {name!r} as parameters of their own, which are not checked")
    elif sent is None or not sent.complete or schema.resolved()["default"].value is not None:
        yield doubt(f"requires the {place.replace('Data', '')} parameter {name!r}, which was not seen")
    else:
        # A key is often set up only outside tests.
        is_sure = place != "header" and name not in credentials and ANY_KEY not in dict(fields)
        yield Objection(Problem.REFUSED_REQUEST, proven_if(is_sure), name, text, parameter)


def _to_unlisted(query: Shape, operation: Operation, credentials: set[str]) -> Iterator[Objection]:
    listed = _listed(operation, "query")
    is_list_whole = all(each["name"].text for each in operation.parameters())
    if not is_list_whole or any(is_object([_schema_of(each)]) for each in listed.values()):
        return
    for name in dict(forms.nested(query, listed).fields):
        if name == ANY_KEY:
            yield doubt("does not mention a query parameter that production sends")
        elif {name, f"{name}[]"}.isdisjoint({*listed, *credentials}):
            text = f"has no query parameter {name!r}"
            yield Objection(Problem.REFUSED_REQUEST, Certainty.LIKELY, name, text, operation.node, tuple(listed))


def _to_body(exchange: Exchange, operation: Operation) -> Iterator[Objection]:
    holder, body = operation.request_body(), exchange.body
    if body == NO_BODY:
        if holder["required"].value is True:
            text = "requires a body, and production sends none"
            yield Objection(Problem.REFUSED_REQUEST, Certainty.PROVEN, "body", text, holder)
        return
    offered = media.offered_by(holder)
    if not offered:
        if body is not None and not (exchange.is_form and _listed(operation, "formData")):
            yield doubt("describes no body, and production sends one")
        return
    # Older reports have no media type.
    sent_as = exchange.media or (FORM if exchange.is_form else "")
    schema = media.chosen(offered, sent_as)
    if schema is None:
        yield doubt(f"does not list the media type that production sends, only {', '.join(offered)}")
    elif media.is_raw(schema):
        return
    elif body is None:
        yield doubt("describes a body that is neither JSON nor a form, or that could not be read")
    elif "json-patch" in sent_as and body.type == "array" and not any(e.takes("array") for e in alternatives([schema])):
        yield doubt("has no schema for a JSON Patch")
    elif exchange.is_form and holder["in"].text == "body":
        yield doubt("describes a JSON body, and production sends a form")
    else:
        check = Conformance(is_text=exchange.is_form, is_patch=sent_as.endswith("merge-patch+json"))
        yield from check.objections(body, [schema], "body")
