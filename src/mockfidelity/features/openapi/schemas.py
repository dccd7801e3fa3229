"""Say which keys and types a schema allows. Values are never recorded, so a validator would have nothing to go on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from mockfidelity.features.openapi.documents import Node

MAX_ARMS = 64
MAX_DEPTH = 24
# With one of these, keys that the schema does not list may still be meant.
_OPENING = ("patternProperties", "dependentSchemas", "if", "$dynamicRef")
_TYPES = frozenset({"string", "integer", "number", "boolean", "null", "object", "array"})


@dataclass(frozen=True)
class Arm:
    """One alternative of a schema, with all that `allOf` and `$ref` add. Each list of nodes must hold at once.

    `types` is None where any will do. `others` describe the values under keys that `properties` does not list.
    """

    node: Node | None = None
    types: frozenset[str] | None = None
    properties: dict[str, list[Node]] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    others: list[Node] = field(default_factory=list)
    items: list[Node] = field(default_factory=list)
    is_open: bool = False
    is_closed: bool = False

    def takes(self, kind: str) -> bool:
        return not kind or self.types is None or kind in self.types

    @property
    def is_free_form(self) -> bool:
        return not self.is_closed and (self.is_open or not self.properties)

    def joined(self, other: Arm) -> Arm:
        both = self.types & other.types if self.types and other.types else None
        names = {**self.properties, **other.properties}
        is_open = self.is_open or other.is_open
        return Arm(
            self.node if self.properties or other.node is None else other.node,
            both or self.types or other.types,
            {name: self.properties.get(name, []) + other.properties.get(name, []) for name in names},
            self.required | other.required,
            self.others + other.others,
            self.items + other.items,
            is_open,
            (self.is_closed or other.is_closed) and not is_open,
        )


ANYTHING = Arm(is_open=True)


def arms(nodes: Iterable[Node], within: frozenset[int] = frozenset()) -> list[Arm]:
    """Return the alternatives that satisfy all of some schemas. What cannot be read allows anything."""
    return _all_of([_arms(node, within) for node in nodes])


def _all_of(parts: list[list[Arm]]) -> list[Arm]:
    found = [Arm()]
    for part in parts:
        if len(found) * len(part) > MAX_ARMS and len(found) > 1:
            return [ANYTHING]
        found = [one.joined(other) for one, other in product(found, part)]
    return found


def _arms(node: Node, within: frozenset[int]) -> list[Arm]:
    if id(node.value) in within:
        # A base that lists its subclasses, each of which includes the base.
        return [Arm()]
    if not isinstance(node.value, dict) or len(within) > MAX_DEPTH:
        return [ANYTHING]
    within |= {id(node.value)}
    parts = [[_own(node)], *(_arms(part, within) for part in node["allOf"])]
    if "$ref" in node.value:
        target = node.document.referred(node["$ref"].text) if node["$ref"].text else None
        parts.append(_arms(target, within) if target else [ANYTHING])
    parts += filter(None, ([arm for each in node[word] for arm in _arms(each, within)] for word in ("oneOf", "anyOf")))
    is_nullable = node["nullable"].value is True or node["x-nullable"].value is True
    return _all_of(parts) + [Arm(node, frozenset({"null"}))] * is_nullable


def _own(node: Node) -> Arm:
    names = {node["type"].text, *(each.text for each in node["type"])} - {""}
    # A whole number is a number too.
    types = frozenset(names | {"integer"} if "number" in names else names) if names and names <= _TYPES else None
    extra = node["additionalProperties"]
    if extra.value is None:
        extra = node["unevaluatedProperties"]
    has_unlisted_subclasses = "discriminator" in node.value and not {"oneOf", "anyOf"} & node.value.keys()
    is_open = extra.value is True or isinstance(extra.value, dict) or any(word in node.value for word in _OPENING)
    return Arm(
        node,
        types,
        {name: [inner] for name, inner in node["properties"].items()},
        frozenset(each.text for each in node["required"]) - {""},
        [extra] if isinstance(extra.value, dict) and "patternProperties" not in node.value else [],
        [node["items"]] if isinstance(node["items"].value, dict) and "prefixItems" not in node.value else [],
        is_open or has_unlisted_subclasses,
        extra.value is False and not is_open,
    )


def type_names(found: Iterable[Arm]) -> str:
    names = {name for arm in found for name in arm.types or ()}
    return " or ".join(sorted(names - {"integer"} if "number" in names else names))


def is_read_only(nodes: list[Node]) -> bool:
    parts = [part for node in nodes for part in (node, *node["allOf"])]
    return any(each["readOnly"].value is True for part in parts for each in (part, part.resolved()))
