"""Check that the reals which users name in their settings exist."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, solid
from mockfidelity.inference import members
from mockfidelity.inference.engine import Api
from mockfidelity.rules import wording


def problem(api: Api, path: str) -> str:
    parts = path.split(".")
    if not api.sources.exists(parts[0]):
        folders = api.sources.environment.path
        names = sorted({name.partition(".")[0] for folder in folders for name in api.sources.listing(folder)})
        nearest = wording.nearest(parts[0], names)[0]
        return f"{path!r}: no module {parts[0]!r} is installed. The nearest is {nearest!r}"
    for i in range(1, len(parts)):
        home = ".".join(parts[:i])
        holders = solid(api.resolve(home))
        if holders and all(isinstance(api.member(holder, parts[i]), Absent) for holder in holders):
            close = wording.nearest(parts[i], members.listed(api, holders[0]))
            return f"{path!r}: {home} has no {parts[i]!r}" + "".join(
                f". The nearest is '{home}.{name}'" for name in close[:1]
            )
    return ""
