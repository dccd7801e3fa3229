"""Choose the part of a document that describes a body of some media type."""

from __future__ import annotations

from mockfidelity.core.sightings import essence, is_json
from mockfidelity.features.openapi.documents import Node


def chosen(offered: dict[str, Node], media: str) -> Node | None:
    """Return the most specific of the `offered` schemas, as OpenAPI says to. An empty `media` was not seen."""
    if not media:
        name, *others = offered
        return offered[name] if not others and (is_json(name) or name == "*/*") else None
    for name in (media, f"{media.partition('/')[0]}/*", "*/*"):
        if name in offered:
            return offered[name]
    # A service that takes one kind of JSON takes it under another name too. A patch is a format of its own.
    alike = [schema for name, schema in offered.items() if is_json(name) and "patch" not in name]
    return alike[0] if len(alike) == 1 and is_json(media) and "patch" not in media else None


def offered_by(holder: Node) -> dict[str, Node]:
    """Return the schema for each media type of a request body or a reply. Swagger 2 has one schema for them all."""
    if holder["schema"].value is not None:
        return {"*/*": holder["schema"]}
    return {essence(name): each["schema"] for name, each in holder["content"].items()}


def is_raw(schema: Node) -> bool:
    """Tell whether a schema stands for the bytes of a file, which may hold anything, JSON included."""
    node = schema.resolved()
    is_file = node["type"].text == "file" or node["contentMediaType"].text != ""
    return is_file or node["format"].text in ("binary", "byte", "file") or node.value in (None, {}, True)
