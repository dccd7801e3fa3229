"""Say which keys and types a schema allows. Values are never recorded, so a validator would have nothing to go on.

A schema is flattened into alternatives. `allOf: [Base, {oneOf: [Cat, Dog]}]` has two: Base with Cat, and Base with Dog.
Only the keywords that are modelled here can bear a value out. Any other that is about keys or types leaves a doubt.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product

from mockfidelity.features.openapi.documents import Node

MAX_ALTERNATIVES = 64
MAX_DEPTH = 24
_TYPES = frozenset({"string", "integer", "number", "boolean", "null", "object", "array"})
# With one of these, keys that the schema does not list may still be meant.
_OPENING = ("patternProperties", "dependentSchemas", "dependencies", "if", "$dynamicRef", "$recursiveRef")
_NOT_MODELLED = (*_OPENING, "not", "propertyNames", "dependentRequired", "prefixItems", "contains", "unevaluatedItems")
_SHAPING = frozenset({"type", "properties", "additionalProperties", "items", "allOf", "oneOf", "anyOf"})
# Kubernetes and Google declare these as strings, and their services take numbers too.
_NUMERIC_FORMATS = ("int-or-string", "quantity", "int64", "uint64")


@dataclass(frozen=True)
class Alternative:
    """One way to satisfy a schema, with all that `allOf` and `$ref` add. Each list of nodes must hold at once."""

    node: Node | None = None
    # None where any type will do.
    types: frozenset[str] | None = None
    properties: dict[str, list[Node]] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    # What describes the values under keys that `properties` does not list, and an array's items.
    others: list[Node] = field(default_factory=list)
    items: list[Node] = field(default_factory=list)
    # Whether the schema expects unlisted keys, or forbids them. Most schemas say neither.
    is_open: bool = False
    is_closed: bool = False
    # The keys that one part lists and another rules out. A validator refuses them, though their author meant them.
    disputed: frozenset[str] = frozenset()
    # Whether it came through an `anyOf`, so that a value may have the keys of its siblings too.
    may_overlap: bool = False
    # The branch that it takes of each `oneOf`, which is known by its id.
    choices: frozenset[tuple[int, int]] = frozenset()
    # Why a value that fits is still not known to be right. It completes a sentence about the schema.
    doubt: str = ""

    def takes(self, kind: str) -> bool:
        return not kind or self.types is None or kind in self.types

    @property
    def is_free_form(self) -> bool:
        return self.is_open or not (self.is_closed or self.properties)

    @property
    def says_nothing(self) -> bool:
        return self.types is None and not (self.properties or self.required or self.others or self.items)

    def _rules_out(self, other: Alternative) -> set[str]:
        return other.properties.keys() - self.properties.keys() if self.is_closed or self.others else set()

    def joined(self, other: Alternative) -> Alternative:
        """Return what satisfies both."""
        types, doubt = self.types or other.types, self.doubt or other.doubt
        if self.types and other.types:
            types = self.types & other.types
            if not types:
                types, doubt = self.types | other.types, "contradicts itself about the type"
        names = {**self.properties, **other.properties}
        return Alternative(
            node=self.node if self.properties or other.node is None else other.node,
            types=types,
            properties={name: self.properties.get(name, []) + other.properties.get(name, []) for name in names},
            required=self.required | other.required,
            others=self.others + other.others,
            items=self.items + other.items,
            is_open=self.is_open or other.is_open,
            is_closed=self.is_closed or other.is_closed,
            disputed=self.disputed | other.disputed | self._rules_out(other) | other._rules_out(self),
            may_overlap=self.may_overlap or other.may_overlap,
            choices=self.choices | other.choices,
            doubt=doubt,
        )


_UNREADABLE = Alternative(is_open=True, doubt="cannot be followed")


def alternatives(nodes: Iterable[Node]) -> list[Alternative]:
    """Return the ways to satisfy all of some schemas."""
    return _all_of([_alternatives(node, frozenset()) for node in nodes])


def _all_of(parts: list[list[Alternative]]) -> list[Alternative]:
    found = [Alternative()]
    for part in parts:
        if len(found) * len(part) > MAX_ALTERNATIVES and len(found) > 1:
            return [_UNREADABLE]
        pairs = [*product(found, part)]
        # Two types that exclude each other are a dead end, unless the schema leaves no other way.
        possible = [(one, other) for one, other in pairs if not one.types or not other.types or one.types & other.types]
        found = [one.joined(other) for one, other in possible or pairs]
    return found


def _alternatives(node: Node, within: frozenset[int]) -> list[Alternative]:
    # A base that lists its subclasses, each of which includes the base, comes back to itself.
    if node.value is True or id(node.value) in within:
        return [Alternative()]
    if not isinstance(node.value, dict) or len(within) > MAX_DEPTH:
        return [_UNREADABLE]
    within |= {id(node.value)}
    if "$ref" not in node.value:
        return _composed(node, [], within) + _tolerated(node)
    target = node.document.referred(node["$ref"].text) if node["$ref"].text else None
    referred = _alternatives(target, within) if target else [_UNREADABLE]
    if node.document.is_json_schema:
        return _composed(node, [referred], within) + _tolerated(node)
    # Before OpenAPI 3.1, what stands beside a `$ref` is ignored. Authors write it all the same, and mean it.
    meant = [] if _SHAPING.isdisjoint(node.value) else _composed(node, [referred], within)
    doubt = "allows that only by what stands beside a $ref, which this version of OpenAPI ignores"
    return referred + [replace(each, doubt=doubt) for each in meant] + _tolerated(node)


def _composed(node: Node, referred: list[list[Alternative]], within: frozenset[int]) -> list[Alternative]:
    parts = [[_own(node)], *referred, *(_alternatives(part, within) for part in node["allOf"])]
    one_of = [
        replace(each, choices=each.choices | {(id(node.value), number)})
        for number, branch in enumerate(node["oneOf"])
        for each in _alternatives(branch, within)
    ]
    any_of = [
        replace(each, may_overlap=each.may_overlap or not each.is_closed)
        for branch in node["anyOf"]
        for each in _alternatives(branch, within)
    ]
    found = _all_of([*parts, *filter(None, (one_of, any_of))])
    # Unlike `additionalProperties`, this sees the keys that the parts list.
    rest = node["unevaluatedProperties"]
    if rest.value is None:
        return found
    return [each if each.is_open or each.is_closed else _with_other_keys(each, rest) for each in found]


def _own(node: Node) -> Alternative:
    """Read a schema without the others that it is composed of."""
    names = {node["type"].text, *(each.text for each in node["type"])} - {""}
    if "number" in names:
        names.add("integer")
    if names and _is_nullable(node) and not node.document.is_json_schema:
        names.add("null")
    unread = [word for word in _NOT_MODELLED if word in node.value]
    if isinstance(node["items"].value, list | bool):
        unread.append("items")
    if not names <= _TYPES | {"file"}:
        unread.append("type")
    own = Alternative(
        node=node,
        types=frozenset(names) if names and names <= _TYPES else None,
        properties={name: [inner] for name, inner in node["properties"].items()},
        required=frozenset(each.text for each in node["required"]) - {""},
        items=[node["items"]] if isinstance(node["items"].value, dict) and "prefixItems" not in node.value else [],
        doubt=f"has a `{unread[0]}` that is not checked" if unread else "",
    )
    if any(word in node.value for word in _OPENING):
        return replace(own, is_open=True)
    if "discriminator" in node.value and not {"oneOf", "anyOf"} & node.value.keys():
        return replace(own, is_open=True, doubt="has subclasses that it does not list")
    return _with_other_keys(own, node["additionalProperties"])


def _with_other_keys(alternative: Alternative, rule: Node) -> Alternative:
    """Apply a schema's `rule` for the keys that it does not list."""
    if isinstance(rule.value, dict):
        return replace(alternative, is_open=True, others=[rule])
    return replace(alternative, is_open=rule.value is True, is_closed=rule.value is False)


def _is_nullable(node: Node) -> bool:
    return node["nullable"].value is True or node["x-nullable"].value is True


def _tolerated(node: Node) -> list[Alternative]:
    """Return what a validator may refuse, but the document's author says, in a way of their own, is right."""
    found = []
    if _is_nullable(node):
        found.append(Alternative(node, frozenset({"null"}), doubt="says `nullable` where OpenAPI ignores it"))
    is_quantity = str(node.steps[-1] if node.steps else "").endswith("resource.Quantity")
    if is_quantity or node["format"].text in _NUMERIC_FORMATS or node["x-kubernetes-int-or-string"].value is True:
        kinds = {"string", "integer", "number"} if is_quantity else {"string", "integer"}
        found.append(Alternative(node, frozenset(kinds), doubt="allows that type only by a convention"))
    return found


def type_names(found: Iterable[Alternative]) -> str:
    names = {name for each in found for name in each.types or ()}
    return " or ".join(sorted(names - {"integer"} if "number" in names else names))


def has_flag(nodes: list[Node], flag: str, depth: int = MAX_DEPTH) -> bool:
    """Tell whether a property is `readOnly` or `writeOnly`, by its own schema or by one that this includes."""
    if any(node[flag].value is True for node in nodes):
        return True
    referred = (node.document.referred(node["$ref"].text) for node in nodes if node["$ref"].text)
    included = [*filter(None, referred), *(part for node in nodes for part in node["allOf"])]
    return bool(included) and depth > 0 and has_flag(included[:MAX_ALTERNATIVES], flag, depth - 1)
