"""Find, in a run's report, the members of a real that production uses."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from mockfidelity.api.reals import Instance, Member, MemberKind, Real
from mockfidelity.core.findings import CheckedUse
from mockfidelity.core.settings import SettingError
from mockfidelity.features.generate.target import NamedReal
from mockfidelity.inference import naming
from mockfidelity.inference.engine import Api
from mockfidelity.report import json
from mockfidelity.rules.wording import nearest

_MAX_NESTING = 4


def used(api: Api, target: NamedReal, reports: Iterable[Path]) -> set[str]:
    """Return the members that production uses on a class or its bases, less those that a double invented.

    Those of a nested client have dotted names, such as `chat.completions.create`.
    """
    uses = [use for path in reports for use in json.read(path).uses if use.real]
    own = naming.public_path(api, target.real)
    paths = {target.name, *_paths(api, target.real)}
    if not any(use.real in paths for use in uses):
        close = nearest(own, sorted({use.real for use in uses}))
        raise SettingError(
            f"--used: the report has no use of {target.name}" + "".join(f". The nearest is {n}" for n in close[:1])
        )
    return {"__init__", *_members(api, target.real, paths, uses, _MAX_NESTING)}


def _paths(api: Api, real: Real) -> set[str]:
    bases = real.cls.mro[1:-1] if isinstance(real, Instance) else []
    return {naming.public_path(api, each) for each in (real, *map(Instance, bases))}


def _members(api: Api, real: Real, paths: set[str], uses: list[CheckedUse], depth: int) -> dict[str, Member]:
    names = sorted({use.member for use in uses if use.real in paths and use.member})
    found = {name: member for name in names if isinstance(member := api.member(real, name), Member)}
    for name, member in list(found.items()) if depth else ():
        if client := _nested_client(real, member):
            inner = _members(api, client, _paths(api, client), uses, depth - 1)
            if any(each.kind is MemberKind.METHOD for each in inner.values()):
                found |= {f"{name}.{each}": inner[each] for each in inner}
    return found


def _nested_client(outer: Real, member: Member) -> Instance | None:
    """Return an attribute's value if it is another object of the same library, and no container such as headers."""
    value = None if member.kind is MemberKind.METHOD else member.value()
    if not isinstance(value, Instance) or not isinstance(outer, Instance) or value.cls is outer.cls:
        return None
    is_kin = value.cls.path.partition(".")[0] == outer.cls.path.partition(".")[0]
    return value if is_kin and not (value.cls.find("__getitem__") or value.cls.find("__iter__")) else None
