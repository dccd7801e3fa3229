"""Show an outline as plain data, and that data as text."""

from __future__ import annotations

import ast
from typing import Any

from mockfidelity.api.reals import Instance, Member, MemberKind, ModuleObject, Parameter, Record, Unknown
from mockfidelity.core.settings import SettingError
from mockfidelity.features.generate import entries
from mockfidelity.features.generate.entries import ListedKind, ListedMember, Manner
from mockfidelity.features.generate.spelling import Speller
from mockfidelity.features.generate.target import NamedReal
from mockfidelity.inference import naming
from mockfidelity.inference.engine import Api
from mockfidelity.report.terminal import printable

SCHEMA = 1
_PLACE_WIDTH = 40


def document(api: Api, target: NamedReal) -> dict[str, Any]:
    speller, real = Speller(api, lambda _, name: name), target.real
    if isinstance(real, ModuleObject) and isinstance(module := api.sources.module(real.name), Unknown):
        raise SettingError(f"{target.name} cannot be read: {module.reason}")
    inside: list[ListedMember] = []
    if target.member and not target.is_class and not isinstance(real, ModuleObject):
        head = entries.entry(api, target.member)
        inside = entries.keys(head.value) if isinstance(head.value, Record) else []
    else:
        kind = ListedKind.CLASS if target.is_class else ListedKind.MODULE
        head = ListedMember(target.name, kind, real, naming.definition(api, real), doubt=_openness(api, target))
        if isinstance(real, Instance) and not target.is_generated:
            inside.append(entries.initialiser(api, real))
        inside += entries.offered(api, real)
    return {
        "schema": SCHEMA,
        **_described(speller, head),
        "name": target.name,
        "dependency": {"name": target.dependency.name, "version": target.dependency.version},
        "version": target.version,
        "members": [_described(speller, entry) for entry in inside],
    }


def _openness(api: Api, target: NamedReal) -> str:
    """Say why a real may have more members than can be listed."""
    found = api.member(target.real, "other")
    if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC:
        return "it makes further attributes in __getattr__"
    return f"it may have more members: {found.reason}" if isinstance(found, Unknown) else ""


def _default(parameter: Parameter) -> str:
    return ast.unparse(parameter.default) if parameter.default else "..."


def _described(speller: Speller, entry: ListedMember) -> dict[str, Any]:
    is_async = entry.manner in (Manner.COROUTINE, Manner.ASYNC_GENERATOR)
    described: dict[str, Any] = {"name": entry.name, "kind": entry.kind.value}
    if entry.kind in (ListedKind.MODULE, ListedKind.CLASS):
        described["declaration"] = f"{entry.kind.value} {entry.name}"
    elif entry.parameters is None:
        described |= {"type": speller.result(entry.value), "read_only": entry.is_read_only}
        described["declaration"] = (
            f"{repr(entry.name) if entry.kind is ListedKind.KEY else entry.name}: {described['type']}"
        )
    else:
        described |= {"type": speller.result(entry.value), "async": is_async}
        described["parameters"] = [
            {
                "name": p.name,
                "passing": p.passing.value,
                "required": p.required,
                "type": speller.accepted(p, entry.scope),
            }
            for p in entry.parameters
        ]
        taken = ", ".join(speller.parameters(entry.parameters, entry.scope, _default))
        described["declaration"] = f"{'async ' * is_async}def {entry.name}({taken}) -> {described['type']}"
    place = entry.definition and entry.definition.place
    return described | {"defined_at": str(place) if place else None, "doubt": entry.doubt}


def _remarks(described: dict[str, Any]) -> str:
    kind = described["kind"]
    if described.get("read_only"):
        kind = f"read-only {kind}"
    is_evident = kind in (
        ListedKind.MODULE,
        ListedKind.CLASS,
        ListedKind.FUNCTION,
        ListedKind.METHOD,
        ListedKind.ATTRIBUTE,
    )
    remarks = "; ".join(filter(None, ["" if is_evident else kind, described["doubt"]]))
    return f"  # {remarks}" * bool(remarks)


def text(document: dict[str, Any]) -> str:
    rows = [document, *document["members"]]
    width = min(max(len(row["defined_at"] or "") for row in rows), _PLACE_WIDTH)
    lines = [
        f"{row['defined_at'] or '':<{width}}  {'  ' * (row is not document)}{row['declaration']}{_remarks(row)}"
        for row in rows
    ]
    return "\n".join(map(printable, [f"{document['name']} ({document['version']})", *lines]))
